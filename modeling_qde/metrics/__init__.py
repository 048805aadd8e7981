"""Errors, baselines, resampling and the verdict, for training, evaluation and experiments alike."""
