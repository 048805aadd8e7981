"""The packaged vocabulary model: small weights on top of a Hub encoder."""
