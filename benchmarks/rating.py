"""What a language model's answers and ratings add to the default recipe on NAEP, in cross-validation."""

import argparse

import dataset_scripts
from modeling_qde import cross_validate, rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--references", type=int, default=4, help="of the pairwise method")
    args = parser.parse_args()
    rows = [row for split in dataset_scripts.load("naep").values() for row in split]
    for method, references in (("pairwise", args.references), ("examples", None)):
        rated = rate(rows, args.llm, method=method, references=references)
        scored = rated[rated["llm_example"] == 0]
        names = [n for n in ("llm_correct", "llm_confidence", "llm_difficulty") if scored[n].nunique() > 1]
        ranks = scored.groupby("group")[[*names, "difficulty"]].rank(pct=True).astype(float)
        print(
            f"{method}: {len(scored)} rows, of which it answered {scored['llm_correct'].mean():.0%} rightly"
        )
        print("  rank correlation within groups:", ranks.corr()["difficulty"][names].round(2).to_dict())
        print(" ", cross_validate(rated, 5, covariates=names).verdict)


if __name__ == "__main__":
    main()
