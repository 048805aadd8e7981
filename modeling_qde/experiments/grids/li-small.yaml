# The open track of the grid `li`, cut down for a CPU.
datasets: [kvl]
recipe: paper
settings:
  encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  encoder_layers: 6
  encoder_dropout: 0
  freeze_embeddings: true
  epochs: 0.5
  batch_size: 32
  learning_rate: 1.0e-4
  head_learning_rate: 1.0e-3
  warmup_steps: 0.1
  schedule: linear
  holdout: 0.1
vary:
  multi_task: [false, true]
  layer_pooling: [none, mean, max, scalar_mix]
  token_pooling: [cls, mean, attention]
