# The grid `benedetto` on NAEP's history questions, cut down for a CPU. Name the text with --documents.
datasets: ["naep:history"]
recipe: paper
folds: 3
settings:
  freeze_embeddings: true
  encoder_dropout: 0
  epochs: 2
  learning_rate: 5.0e-5
  head_learning_rate: 5.0e-4
  warmup_steps: 0.1
  schedule: linear
  holdout: 0.1
vary:
  encoder: [distilbert/distilbert-base-uncased, google-bert/bert-base-uncased]
  pretrained: [false, true]
  encoding: [question, correct, all]
pretraining: {epochs: 0.5}
