"""Run a grid of recipes, or a hyper-parameter search, and compare the results."""

import argparse
from typing import TYPE_CHECKING

from .options import add_columns, add_label, add_overwrite, add_settings, recipe_settings

if TYPE_CHECKING:
    from pandas import DataFrame

CAPTIONS = {
    "results": "RMSE, and its change from the first row",
    "effects": "Mean change in RMSE from each setting's first value",
    "pos_regression": "Change in RMSE from the POS task, regressed on POS accuracy",
    "search": "Trials, best first",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grid", metavar="GRID", help="a packaged grid's name, or a YAML file")
    parser.add_argument("--output", required=True, metavar="DIR", help="for the tables; run again to resume")
    parser.add_argument(
        "--dataset", nargs="+", default=[], metavar="NAME", help="datasets or item files, for the grid's own"
    )
    parser.add_argument("--documents", nargs="+", default=[], metavar="FILE", help="text to pre-train on")
    parser.add_argument("--within-families", action="store_true", help="count clones as separate items")
    add_overwrite(parser)
    add_columns(parser)
    add_label(parser)
    add_settings(parser, ("encoder", "epochs"))


def run(args: argparse.Namespace) -> None:
    from ..experiments.workflow import experiment
    from .terminal import print_table

    options = {"datasets": args.dataset, "documents": args.documents, "columns": args.columns}
    options |= {name: getattr(args, name) for name in ("label", "higher_is", "within_families", "overwrite")}
    tables = experiment(args.grid, args.output, **options, **recipe_settings(args))
    for name, caption in CAPTIONS.items():
        if name in tables:
            print_table(_short(name, tables[name]), title=caption)
            print()
    print(f"Wrote {', '.join(f'{name}.csv' for name in tables)} in {args.output}")


def _short(name: str, table: "DataFrame") -> "DataFrame":
    """A table with the columns that fit a terminal, and each interval beside its value."""
    if name == "search":
        return table.astype(dict.fromkeys(table.columns[:-1], str))
    if name == "results":
        table = table[table["part"] == "all"]
        cells = table.loc[:, "system":"rmse"].iloc[:, 1:-1]
        names = [
            ", ".join(str(value).rpartition("/")[2] for value in cell.dropna()) or system
            for (_, cell), system in zip(cells.iterrows(), table["system"], strict=True)
        ]
        table = table[["dataset", "rmse", "change", "change_low", "change_high"]].assign(
            **{"beats the mean": table["beats_mean"].map({True: "yes", False: "no"}).fillna("")}
        )
        table.insert(1, ", ".join(cells) or "system", names)
    if "dataset" in table and table["dataset"].nunique() == 1:
        table = table.drop(columns="dataset")
    value = "change" if "change" in table else "coefficient"
    ends = zip(table[f"{value}_low"], table[f"{value}_high"], strict=True)
    table = table.assign(**{f"{value}_low": [f"{low:z.3f} to {high:z.3f}" for low, high in ends]})
    return table.drop(columns=f"{value}_high").rename(columns={f"{value}_low": "95% interval"})
