"""The packaged table of words, and how it is made."""

import os
import random
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from modeling_qde.pretrained.packaged import table_words
from modeling_qde.words import rank_words
from modeling_qde.words.build import write_lexicon
from modeling_qde.words.lexicon import TABLE, Lexicon, packaged_lexicon
from modeling_qde.words.lookalikes import lookalikes


def test_it_has_every_word_of_the_models_table_and_stays_small():
    assert packaged_lexicon().words == table_words()
    assert TABLE.stat().st_size < 2_000_000


@pytest.mark.corpus
@pytest.mark.usefixtures("data_dir")
def test_its_estimates_are_the_packaged_models(tmp_path):
    words, l1s = random.Random(0).sample(table_words(), 300), ["es", "de", "cn"]
    items = pd.DataFrame([{"en_target_word": word, "L1": l1} for l1 in l1s for word in words])
    items.to_csv(tmp_path / "items.csv", index=False)
    # In a process that may download, since this one may not.
    online = os.environ | {"HF_HUB_OFFLINE": "0", "HF_ASSETS_CACHE": str(tmp_path / "assets")}
    command = [sys.executable, "-m", "modeling_qde", "predict", "items.csv", "--output", "out.csv"]
    subprocess.run(command, env=online, cwd=tmp_path, check=True)
    shutil.rmtree(tmp_path / "assets")
    numbers = ["prediction", "lower", "upper"]
    listed = pd.concat(rank_words(words, l1=l1).table[numbers] for l1 in l1s)
    np.testing.assert_allclose(listed, pd.read_csv(tmp_path / "out.csv")[numbers], atol=2e-3)


def test_a_table_is_written_with_estimates_forms_and_facts(tmp_path):
    words = ["mouse", "grind", "ground", "monday", "tom", "nation"]
    values = pd.Series([2.0, -1.2344, 1, 3, 0, 1])
    results = {"es": pd.DataFrame({"prediction": values, "lower": values - 2, "upper": values + 2})}
    write_lexicon(tmp_path / "words.parquet", words, results, pd.DataFrame({"es": [-4.0, 0, 2]}))
    lexicon = Lexicon(tmp_path / "words.parquet")
    assert lexicon.rows(["grind"]).loc[0, ["es", "half_width_es"]].tolist() == [-1234, 2000]
    assert [lexicon.find(form, as_lemma=True) for form in ("mice", "grinding", "ground")] == words[:3]
    assert lexicon.capitals == {"monday": "capitalised", "tom": "name"}
    assert lexicon.frame.lookalike_es.iloc[-1] == "nación"
    assert lexicon.quantiles["es"][::100] == [-4, 0, 2]


def test_a_lookalike_is_a_word_of_the_l1_and_not_english_quoted_in_it():
    words = ["philosophy", "university", "carpet", "hotel", "house", "the", "sleep"]
    assert lookalikes(words, "es") == ["filosofía", "universidad", "carpeta", "hotel", "", "", ""]
    assert lookalikes(words, "ko") is None and lookalikes(words, "tlh") is None
