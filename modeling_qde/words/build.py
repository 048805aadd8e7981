"""Work out the packaged table of words from the packaged model: `python -m modeling_qde.words.build`.

Run it whenever the model's weights change. It reads KVL's training and dev labels for their quantiles.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..files import atomic_file, corpora
from .dictionary import describe
from .estimates import MEAN, ask
from .lexicon import STEPS, TABLE
from .lookalikes import lookalikes
from .result import LOOKALIKE


def write_lexicon(
    path: Path, words: Sequence[str], results: Mapping[str, pd.DataFrame], scores: pd.DataFrame
) -> None:
    """`results` holds each L1's estimates of `words`, and `scores` a column of KVL's scores for each L1."""
    frame = describe(words)
    for l1, result in results.items():
        half = (result["upper"] - result["lower"]) / 2
        for name, values in ((l1, result["prediction"]), (f"half_width_{l1}", half)):
            frame[name] = pd.array((values * STEPS).round(), "Int16")
        if (alike := lookalikes(words, l1)) is not None:
            frame[f"{LOOKALIKE}_{l1}"] = alike
    scores = scores.assign(**{MEAN: scores.mean(axis=1)})
    quantiles = scores.quantile(np.linspace(0, 1, 201)).round(3).to_dict("list")
    about = {"l1s": json.dumps(list(results)), "quantiles": json.dumps(quantiles)}
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata(about)
    with atomic_file(path) as temporary:
        pyarrow.parquet.write_table(
            table, temporary, compression="zstd", compression_level=19, use_dictionary=False
        )


def kvl_scores() -> pd.DataFrame:
    splits = corpora.load("kvl")
    rows = pd.concat([splits[name].to_pandas() for name in ("train", "validation")])
    return rows.pivot(index="item_id", columns="L1", values="GLMM_score")


def main() -> None:
    from ..pretrained import load_model
    from ..pretrained.packaged import table_words

    model, words, scores = load_model(), table_words(), kvl_scores()
    write_lexicon(TABLE, words, {l1: ask(model, words, l1) for l1 in model.known_strata}, scores)
    print(f"Wrote {len(words):,} words to {TABLE} ({TABLE.stat().st_size / 1e6:.1f} MB).")


if __name__ == "__main__":
    main()
