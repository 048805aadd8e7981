# Li, Aguinalde and Shin (2026), section 4.2: the multi-task model with attention pooling. Meant for a GPU.
encoder: jhu-clsp/mmBERT-base
freeze_embeddings: false
token_pooling: attention
head_dropout: 0.1
epochs: 10
batch_size: 64
learning_rate: 2.0e-5
weight_decay: 0.1
warmup_steps: 100
schedule: constant_with_warmup
