"""Publish a model, an adapter or a dataset on the Hugging Face Hub."""

import argparse

DEFAULT = "default"


def add_model_path(parser: argparse.ArgumentParser, kinds: str) -> None:
    parser.add_argument(
        "path",
        metavar="PATH",
        type=lambda path: None if path == DEFAULT else path,
        help=f"the folder of {kinds}, or the word {DEFAULT} for the packaged model",
    )


def add_licence(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--license", dest="licence", metavar="ID", help="a Hub licence id, such as cc-by-4.0")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_path(parser, "a model, an adapter or a dataset")
    parser.add_argument("repo_id", metavar="REPO_ID", help="OWNER/NAME")
    parser.add_argument("--public", action="store_true", help="let anyone see it (default: private)")
    parser.add_argument("--dry-run", action="store_true", help="export and check, but do not upload")
    parser.add_argument("--replace", action="store_true", help="replace whatever the repository holds")
    add_licence(parser)
    adapter = parser.add_mutually_exclusive_group()
    adapter.add_argument("--base", metavar="REPO_ID", help="where an adapter's base is published")
    adapter.add_argument("--merge", action="store_true", help="publish an adapter as a stand-alone model")
    parser.add_argument("--output", metavar="DIR", help="also keep the export in this folder")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export at --output")


def run(args: argparse.Namespace) -> None:
    from ..hub.publishing import push

    names = ("public", "dry_run", "replace", "licence", "base", "merge", "output", "overwrite")
    result = push(args.path, args.repo_id, **{name: vars(args)[name] for name in names})
    for name, size in result.files.items():
        print(f"{size:>15,}  {name}")
    if args.output:
        print(f"Saved the export in {args.output}")
    what = f"the {result.kind} {'publicly' if args.public else 'privately'}"
    print(
        f"Pushed {what} to {result.url}"
        if result.url
        else f"Nothing was uploaded. Without --dry-run, this pushes {what} to {args.repo_id}"
    )
