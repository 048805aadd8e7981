encoder: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
english_encoder: sentence-transformers/all-mpnet-base-v2
max_length: 256
token_pooling: mean
features: true
kernel_points: 1024
epochs: 0
