# The settings of `qde adapt`. The model's shape comes from its base.
encoder: base
lora_rank: 4
epochs: 2
batch_size: 16
learning_rate: 3.0e-4
holdout: 0.2
