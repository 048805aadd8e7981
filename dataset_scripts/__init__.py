"""One module per corpus: raw files in, a typed `DatasetDict` out."""
