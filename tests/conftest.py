import os
from pathlib import Path

import pytest

os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def data_dir():
    """The real data, for tests marked `corpus`."""
    if not os.environ.get("QDE_DATA_DIR"):
        pytest.skip("QDE_DATA_DIR is not set")
    return Path(os.environ["QDE_DATA_DIR"])
