"""Every `qde` command and Python block in the manual, as written, on tiny encoders and made-up data."""

import glob
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset, DatasetDict
from tiny import question_rows, vocabulary_rows

import modeling_qde
from modeling_qde import adapt, predict
from modeling_qde.cli import main
from modeling_qde.experiments import grid
from modeling_qde.files import write_table
from modeling_qde.files.corpora import Corpus, find_corpus
from modeling_qde.pretrained import encoders as loading
from modeling_qde.pretrained.packaged import assembly
from modeling_qde.training import masked_lm, readers, recipe

pytest_plugins = ["stand_in", "chat_server"]
ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# Commands that are not qde's. The launchers have tests of their own.
OTHERS = ("make ", "hf ", "python ", "torchrun ", "accelerate ")


def questions(count, seed):
    return [row | {"group": row["group"].replace("basic", "history")} for row in question_rows(count, seed)]


def corpus(self, config):
    l1s, words = ["es", "de"] if config == "all" else [config], self is find_corpus("kvl")
    make = (lambda seed: vocabulary_rows(25, l1s, seed)) if words else lambda seed: questions(25, seed)
    return DatasetDict({split: Dataset.from_list(make(n)) for n, split in enumerate(("train", "validation"))})


@pytest.fixture(scope="module")
def files(tmp_path_factory, lexical_model, question_model):
    """A folder with every input that the manual names."""
    folder, bank, test = tmp_path_factory.mktemp("manual"), questions(40, 1), questions(25, 2)
    rng, french = np.random.default_rng(0), vocabulary_rows(30, ["fr"], 3)
    log = [
        {
            "user_id": user,
            "item_id": row["item_id"],
            "correct": int(rng.logistic() + ability > row["difficulty"]),
        }
        for user, ability in enumerate(rng.normal(size=80))
        for row in bank
    ]
    tables = {
        "bank.csv bank.xlsx train.csv questions.jsonl": bank,
        "test.csv test.xlsx later.csv new.xlsx pilot.xlsx": test,
        "unused.csv": questions(25, 4),
        "rated.csv": [row | {"rating": n % 5, "bloom": "ab"[n % 2]} for n, row in enumerate(bank)],
        "answers.csv responses.csv pilot.csv grades.csv class-a.csv class-b.csv": log,
        "items.csv items.xlsx calibrated.csv data/dev/es/items.csv": vocabulary_rows(12, ["es"], 1),
        "french.csv new-french.csv": french,
        "mixed.csv": vocabulary_rows(3, ["fr", "it", "es"], 4),
        "estimates.csv": predict(test, question_model),
        "predictions.csv": predict(bank, question_model),
        "predictions/open/dev/es/baseline_open_xx_preds.csv": predict(
            vocabulary_rows(12, ["es"], 1), lexical_model
        ),
    }
    for names, rows in tables.items():
        for name in names.split():
            write_table(pd.DataFrame(rows), folder / name)
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "lectures").mkdir()
    for name in ("lectures/one.txt", "us_history.txt"):
        (folder / name).write_text("\n".join(row["question"] for row in questions(100, 3)))
    for l1 in ("fr", "it"):
        adapt(vocabulary_rows(30, [l1], 3), folder / f"adapter-{l1}", lexical_model, epochs=1)
    shutil.copytree(question_model, folder / "other-model")
    return folder


@pytest.fixture
def tiny(monkeypatch, encoders, lexical_model):
    """Each Hub encoder, the default model, each corpus and each long run give way to a small one."""
    load, read = loading.load_encoder, recipe.read_settings

    def load_tiny(name, *args, **kwargs):
        return load(name if Path(name).exists() else encoders(), *args, **kwargs)

    def read_short(*args):
        path, written = read(*args)
        limits = {"epochs": 1, "kernel_points": 32, "trials": 1, "seeds": 1, "folds": 2}
        written |= {name: min(written[name], most) for name, most in limits.items() if name in written}
        if "vary" in written:
            written["vary"] = {name: own[-1:] for name, own in written["vary"].items()}
        return path, written | ({"rival_words": 100} if "readers" in written else {})

    for module in (loading, masked_lm):
        monkeypatch.setattr(module, "load_encoder", load_tiny)
    for module in (recipe, grid):
        monkeypatch.setattr(module, "read_settings", read_short)
    monkeypatch.setattr(assembly, "default_model_path", lambda *_: lexical_model)
    monkeypatch.setattr(Corpus, "load", corpus)
    monkeypatch.setattr(readers, "FEWEST_WORDS", 100)


def run(line):
    words = [found for word in shlex.split(line, comments=True) for found in glob.glob(word) or [word]]  # noqa: PTH207
    if "--output" in words:  # a page may show two ways to make one model
        shutil.rmtree(words[words.index("--output") + 1], ignore_errors=True)
    assert main(words[1:]) == 0, line


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text()) and page.stem != "walkthrough"],
    ids=lambda page: page.stem,
)
@pytest.mark.usefixtures("tiny", "hub", "unchecked", "any_llm")
def test_the_snippets_run(page, files, lexical_model, question_model, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    shutil.copytree(lexical_model if page.stem == "vocabulary" else question_model, "my-model")
    if page.stem == "file-formats":
        write_table(pd.DataFrame({"Stem": ["2 + 2?"], "b": [0.5]}), "bank.xlsx")
    for grid_file in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        Path("grid.yaml").write_text(grid_file)
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(block, page, "exec"), {"rows": questions(8, 1)})
            continue
        for line in block.replace("\\\n", "").splitlines():
            if not line.startswith(OTHERS):
                assert line.startswith("qde "), line
                run(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_named_scripts_and_modules_can_be_run(page):
    for flag, name in re.findall(r"\bpython (-m )?([\w./]+)", page.read_text()):
        path = ROOT / (name.replace(".", "/") if flag else name)
        assert path.with_suffix(".py").is_file() or (path / "__main__.py").is_file(), name


def test_every_export_exists():
    assert all(getattr(modeling_qde, name) for name in modeling_qde.__all__)
    assert {"train", "InputError"} <= set(dir(modeling_qde))
