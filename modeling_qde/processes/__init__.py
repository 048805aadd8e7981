"""This process among those that torchrun or `accelerate launch` has started. Imports no torch."""

import os


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1")) if "RANK" in os.environ else 1


def process_number() -> int:
    return int(os.environ["RANK"]) if process_count() > 1 else 0


def is_writer() -> bool:
    return process_number() == 0
