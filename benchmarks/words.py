"""`qde words` from the command's start to its end: a list of 1,000 words, and a text of 100,000."""

import random
import tempfile
from pathlib import Path

import pandas as pd
from measure import command

from modeling_qde.cli.terminal import print_table
from modeling_qde.model.word_lists import zipf

RUNS = 3


def main():
    rng, english = random.Random(0), dict(list(zipf("en").items())[:100_000])
    # Words at their rates in English text, names, numbers and misspellings included.
    drawn = rng.choices(list(english), [10**frequency for frequency in english.values()], k=100_000)
    inputs = {
        "a list of 1,000 words": "\n".join(rng.sample(list(english)[:10_000], 1000)),
        "a text of 100,000 words": "\n".join(
            " ".join(drawn[start : start + 20]).capitalize() + "." for start in range(0, len(drawn), 20)
        ),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, text in inputs.items():
            (path := Path(folder, "words.txt")).write_text(text, encoding="utf-8")
            for output, options in (
                ("printed", []),
                ("and a report", ["--report", Path(folder, "words.html")]),
            ):
                seconds, _ = sorted(command("words", path, "--l1", "es", *options) for _ in range(RUNS))[
                    RUNS // 2
                ]
                rows.append({"input": name, "output": output, "seconds": seconds})
    print_table(pd.DataFrame(rows), caption=f"The median of {RUNS} runs.")


if __name__ == "__main__":
    main()
