# Li et al. (2026), Table 6: their whole search space, for each aggregation that they submitted. For a GPU.
datasets: [kvl, "kvl:es", "kvl:de", "kvl:cn"]
recipe: paper
vary:
  layer_pooling: [none, mean, max]
  token_pooling: [cls, mean, attention]
search:
  learning_rate: [1.0e-5, 2.0e-5, 3.0e-5, 4.0e-5, 5.0e-5]
  weight_decay: [0, 0.1]
  warmup_steps: [100, 200]
trials: 20
