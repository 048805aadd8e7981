# A Gaussian process on a frozen sentence encoder, n-grams and surface features; on most banks, fine-tuning can
# lose to the mean. With `epochs` above 0 the encoder is fine-tuned too, and the two are blended.
encoder: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
english_encoder: sentence-transformers/all-mpnet-base-v2
encoder_dropout: 0
max_length: 256
token_pooling: mean
features: true
kernel_points: 512
epochs: 0
head_learning_rate: 1.0e-3
