"""The code that travels with a saved model. It is flat, since only `from .module import name` travels."""
