# The packaged model's recipe. One multilingual sentence encoder serves twice: frozen, it measures how well the
# prompt points to the word; tuned with LoRA, it is the multi-task network.
encoder: sentence-transformers/LaBSE
encoder_dropout: 0
lora_rank: 12
token_pooling: mean
head_size: 256
features: true
readers: [encoder]
word_vectors: true
kernel_points: 4096
epochs: 3
learning_rate: 5.0e-4
head_learning_rate: 1.0e-3
