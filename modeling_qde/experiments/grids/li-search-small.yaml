# A short search like `li-search`, for a CPU. A small encoder and a short run call for higher rates.
datasets: [kvl]
recipe: paper
settings:
  encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  encoder_layers: 6
  encoder_dropout: 0
  freeze_embeddings: true
  epochs: 0.25
  batch_size: 32
  head_learning_rate: 1.0e-3
  token_pooling: mean
  schedule: linear
  holdout: 0.1
search:
  learning_rate: [2.0e-5, 5.0e-5, 1.0e-4, 3.0e-4]
  weight_decay: [0, 0.1]
  warmup_steps: [0.05, 0.2]
trials: 6
