"""Working with the other processes. Every process must make the same calls; one alone just does the work."""

from collections.abc import Callable, Sequence
from typing import Any

from torch import distributed

from ..loading import best_device
from . import process_count, process_number


def join_processes() -> None:
    """Connect to the others, and take this process's own GPU."""
    if process_count() > 1:
        from accelerate import PartialState

        PartialState(cpu=best_device().type == "cpu")


def wait_for_all() -> None:
    if process_count() > 1:
        distributed.barrier()


def shared_out(work: Callable[[Sequence[Any]], Sequence[Any]], inputs: Sequence[Any]) -> list[Any]:
    """`work(inputs)`, a result for each input, of which each process works out a share and all get all."""
    count = process_count()
    own = inputs[process_number() :: count]
    shares = [list(work(own)) if own else []] * count
    if count > 1:
        distributed.all_gather_object(shares, shares[0])
    return [shares[place % count][place // count] for place in range(len(inputs))]
