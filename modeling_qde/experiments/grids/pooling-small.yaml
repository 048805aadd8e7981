# Whether the token pooling that wins in `li-small` also wins with features and LoRA.
datasets: [kvl]
recipe: small
settings: {multi_task: true, readers: [], kernel_points: 0, holdout: 0.1}
vary:
  token_pooling: [mean, attention]
