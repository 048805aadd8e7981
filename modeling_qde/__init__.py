"""Estimate how hard a test item is from its text.

>>> from modeling_qde import predict
>>> predict([{"en_target_word": "house", "L1": "es", "L1_source_word": "casa", "L1_context": "Mi casa."}])
"""

import lazy_loader

__version__ = "0.4.0"

# Each name of __init__.pyi is imported at first use, so that help and calibration never wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
