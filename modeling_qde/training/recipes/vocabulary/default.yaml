# The packaged model's recipe: a kernel head over lexical features, the word table and two frozen sentence
# encoders, which measure how well the prompt points to the word. A tuned network would add almost nothing.
encoder: sentence-transformers/LaBSE
encoder_dropout: 0
features: true
readers: [encoder, sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2]
word_vectors: true
kernel_points: 2048
epochs: 0
# The network, for a run with epochs or for further training.
lora_rank: 12
token_pooling: mean
head_size: 256
learning_rate: 5.0e-4
head_learning_rate: 1.0e-3
