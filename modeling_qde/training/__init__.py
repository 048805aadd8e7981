"""From labelled items to a saved model."""
