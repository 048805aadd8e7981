"""Publishing: exports, cards, datasets and uploads."""
