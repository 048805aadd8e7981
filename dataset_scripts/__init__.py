"""One module per corpus: raw files in, a typed `DatasetDict` out. setup.cfg lists each one's `CORPUS`."""

from modeling_qde.files.corpora import load

__all__ = ["load"]
