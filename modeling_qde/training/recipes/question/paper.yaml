# Benedetto et al. (2021): BERT on the question and its correct choices. The paper gives a search space
# (Appendix C), not its winner; these values lie within it.
encoder: google-bert/bert-base-uncased
freeze_embeddings: false
encoding: correct
max_length: 256
encoder_dropout: 0.2
head_dropout: 0.3
epochs: 50
patience: 10
batch_size: 16
learning_rate: 2.0e-5
weight_decay: 0
warmup_steps: 0
schedule: constant_with_warmup
