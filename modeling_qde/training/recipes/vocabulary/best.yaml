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
kernel_points: 2048
epochs: 4
# A cautious rate and warm-up, since this encoder can collapse (docs/results.md).
learning_rate: 2.0e-4
warmup_steps: 0.1
head_learning_rate: 1.0e-3
# At the usual rate, the POS task's learned weight grows to many times the regression's in a run this long.
scalar_learning_rate: 1.0e-4
