# The BEA 2026 shared task's baseline: XLM-R base, one task, the first token, five epochs.
# The optimiser's settings are the usual ones for this encoder.
encoder: FacebookAI/xlm-roberta-base
freeze_embeddings: false
multi_task: false
epochs: 5
batch_size: 32
learning_rate: 3.0e-5
weight_decay: 0.1
warmup_steps: 0.1
