# Li et al. (2026), Tables 1 to 5: the open track, then the closed one. 96 runs, meant for a GPU.
datasets: [kvl, "kvl:es", "kvl:de", "kvl:cn"]
recipe: paper
vary:
  multi_task: [false, true]
  layer_pooling: [none, mean, max, scalar_mix]
  token_pooling: [cls, mean, attention]
