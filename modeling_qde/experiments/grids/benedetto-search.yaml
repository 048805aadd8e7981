# Benedetto et al. (2021), Appendix C. Meant for a GPU; 225 trials would cover the whole space.
datasets: [assistments]
recipe: paper
vary:
  encoder: [distilbert/distilbert-base-uncased, google-bert/bert-base-uncased]
search:
  batch_size: [16, 32, 64]
  learning_rate: [1.0e-5, 2.0e-5, 3.0e-5]
  head_dropout: [0.1, 0.2, 0.3, 0.4, 0.5]
  encoder_dropout: [0.1, 0.2, 0.3, 0.4, 0.5]
trials: 40
