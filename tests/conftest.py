import functools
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


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """A function from an architecture's name to a folder with a tiny random encoder of that kind."""
    from tiny import save_encoder

    root = tmp_path_factory.mktemp("encoders")
    return functools.cache(lambda kind="bert": str(save_encoder(kind, root / kind)))


@pytest.fixture(scope="session")
def vocabulary_model(encoders, tmp_path_factory):
    """The folder of a tiny vocabulary model, trained on `vocabulary_rows(200)`, without lexical features."""
    from tiny import QUICK, vocabulary_rows

    from modeling_qde import train

    folder = tmp_path_factory.mktemp("models") / "vocabulary"
    train(vocabulary_rows(200), folder, encoder=encoders(), recipe="paper", **QUICK)
    return folder


@pytest.fixture(scope="session")
def question_model(encoders, tmp_path_factory):
    """The folder of a tiny question model, trained on `question_rows(120)` by the default recipe."""
    from tiny import question_rows

    from modeling_qde import train

    folder = tmp_path_factory.mktemp("models") / "question"
    train(question_rows(120), folder, encoder=encoders(), kernel_points=64)
    return folder


@pytest.fixture(scope="session")
def lexical_model(encoders, tmp_path_factory):
    """The folder of a tiny vocabulary model by the default recipe: features, a reader and a kernel head."""
    from tiny import vocabulary_rows

    from modeling_qde import train

    folder = tmp_path_factory.mktemp("models") / "lexical"
    train(vocabulary_rows(200), folder, encoder=encoders(), kernel_points=64, rival_words=500)
    return folder
