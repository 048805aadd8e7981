# The packaged model's recipe. One multilingual sentence encoder serves twice: frozen, it measures how well the
# prompt points to the word; cut to 8 layers and tuned with LoRA, it is the multi-task network.
encoder: sentence-transformers/LaBSE
encoder_layers: 8
encoder_dropout: 0
lora_rank: 8
token_pooling: mean
head_size: 256
features: true
readers: [encoder]
word_vectors: true
kernel_points: 2048
epochs: 2
learning_rate: 4.0e-4
head_learning_rate: 1.0e-3
