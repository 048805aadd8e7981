# The settings of `qde pretrain`. Benedetto et al. (2021) used batches of 64, a rate of 1e-5, 256 tokens and
# 4 to 36 epochs on a GPU; these suit a smaller corpus and a CPU.
encoder: google-bert/bert-base-uncased
max_length: 128
epochs: 3
batch_size: 16
learning_rate: 5.0e-5
holdout: 0.05
