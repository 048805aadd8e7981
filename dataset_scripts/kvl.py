"""The British Council's Knowledge-based Vocabulary Lists, in the shared task's splits.

`GLMM_score` is easiness: lower means harder.
"""

from typing import Any

from datasets import DatasetDict, Features, Value

from modeling_qde.files import read_items
from modeling_qde.files.corpora import Corpus, DataDir
from modeling_qde.model.errors import InputError

from .fetch import Upstream
from .tables import to_datasets

_SPLITS = {"train": "train", "validation": "dev", "test": "test"}
_SHA256 = {
    ("train", "es"): "d1146be38911138bdeba6ae8161bad32d00e3a3a5f9ade6dd6786d346c4d5636",
    ("train", "de"): "ad35a4c0d9f0868c785fba2db1f3fc10490de8fd6da488296c6a5b09e4874a86",
    ("train", "cn"): "2f768a2557f3774051beb28478231381983d93163fff154bc302262f9c42f155",
    ("dev", "es"): "44414cc1f751d1b95cd6352ee0a539a93be09bf93f67027f4ae721be7b74d058",
    ("dev", "de"): "9a2c3d871fd48baba19c6142400b6d8b22c7a8a19b5695b0d154a8254835cc70",
    ("dev", "cn"): "d4a8d885e814d687e66e172bbe662598767d6430bf20f873967ecb3a3842aac7",
    ("test", "es"): "4039a57ddec529b900bf2d655394ab3a9e5669c07b9f0f0eb63819f1bc017f40",
    ("test", "de"): "88276a0f42893fbe6dd68bb3dbe5b2ecdddb1aef1296d5a54ad2d28eb0b8e55a",
    ("test", "cn"): "50cded0962ab5abbfe87bee147fafe2ea37103c6ef47d5bb4442605e513466cd",
}
_TEXTS = "item_id", "L1", "en_target_word", "en_target_pos", "en_target_clue", "L1_source_word", "L1_context"
FEATURES = Features({**{name: Value("string") for name in _TEXTS}, "GLMM_score": Value("float64")})


def _file(split: str, l1: str) -> str:
    return f"data/{split}/{l1}/kvl_shared_task_{l1}_{split}.csv"


UPSTREAM = Upstream(
    "kvl",
    "https://raw.githubusercontent.com/britishcouncil/bea2026st/71010c7209f6b00ff29017a810fade9d78fe9578",
    {_file(*part): checksum for part, checksum in _SHA256.items()},
)


def _read(l1: str, data_dir: DataDir) -> DatasetDict:
    """The train, validation and test items of `es`, `de`, `cn` or `all`. A local folder may lack a split."""
    l1s = CORPUS.configs[1:] if l1 == "all" else (l1,)
    files = {split: [_file(theirs, code) for code in l1s] for split, theirs in _SPLITS.items()}
    paths = UPSTREAM.locate([file for part in files.values() for file in part], data_dir, partial=True)
    splits: dict[str, list[dict[str, Any]]] = {}
    for split, part in files.items():
        missing = [file for file in part if file not in paths]
        if missing == part:
            continue
        if missing:
            raise InputError(f"kvl has its {split} split for only some L1s: {', '.join(missing)} is missing")
        items = [item for file in part for item in read_items(paths[file], labelled=True).items]
        splits[split] = [{**vars(item), "GLMM_score": item.label} for item in items]
    return to_datasets(splits, FEATURES)


CORPUS = Corpus(
    _read,
    title="Extended Knowledge-based Vocabulary Lists (BEA 2026 Shared Task 1)",
    description="The splits are the shared task's; `validation` is its dev set. One `item_id` is the "
    "same English word in every L1. This copy has its text cleaned and its POS labels in lower case.",
    languages=("en", "es", "de", "zh"),
    citation="British Council. Skidmore, Felice and Dunn (2025), Transformer architectures for "
    "vocabulary test item difficulty prediction; scores by Schmitt et al. (2024).",
    homepage="https://github.com/britishcouncil/bea2026st",
    configs=("all", "es", "de", "cn"),
    licence="cc-by-nc-4.0",
    validation_name="dev",
)
