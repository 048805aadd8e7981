# Benedetto et al. (2021), Tables 1 to 3. Meant for a GPU. Their data is not public: name your own with
# --dataset, and the text to pre-train on with --documents.
datasets: [assistments]
recipe: paper
seeds: 3
vary:
  encoder: [distilbert/distilbert-base-uncased, google-bert/bert-base-uncased]
  pretrained: [false, true]
  encoding: [question, correct, all]
# Appendix C. The paper also tries 4, 24 and 36 epochs.
pretraining: {epochs: 12, batch_size: 64, learning_rate: 1.0e-5, max_length: 256, encoder_dropout: 0.1}
