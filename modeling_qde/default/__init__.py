"""The commands that rebuild the packaged model's files."""
