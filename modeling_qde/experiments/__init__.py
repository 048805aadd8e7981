"""Grids of training runs and hyper-parameter searches, as in the two papers."""
