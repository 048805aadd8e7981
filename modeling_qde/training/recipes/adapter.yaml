# The settings of `qde adapt`. All but the seed matter only for a base with a tuned network.
encoder: base
lora_rank: 4
epochs: 2
batch_size: 16
learning_rate: 3.0e-4
holdout: 0.2
