# The most accurate recipe: a large tuned encoder, blended with a kernel head that reads two frozen ones.
encoder: FacebookAI/xlm-roberta-large
encoder_layers: 20
encoder_dropout: 0
lora_rank: 16
input_fields: [en_target_word, L1_source_word, L1_context]
token_pooling: mean
head_size: 256
features: true
readers: [sentence-transformers/LaBSE, sentence-transformers/paraphrase-multilingual-mpnet-base-v2]
word_vectors: true
kernel_points: 4096
epochs: 4
learning_rate: 3.0e-4
head_learning_rate: 1.0e-3
