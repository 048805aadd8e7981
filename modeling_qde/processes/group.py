"""Working with the other processes. Every process must make the same calls; one alone just does the work."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import torch
from torch import distributed

from . import process_count, process_number

Value = TypeVar("Value")
Result = TypeVar("Result")


def best_device() -> torch.device:
    found = torch.accelerator.current_accelerator(check_available=True)
    if found is None or (found.type == "mps" and process_count() > 1):  # MPS cannot join a process group
        return torch.device("cpu")
    return found


def join_processes() -> None:
    """Connect to the others, and take this process's own GPU."""
    if process_count() > 1:
        from accelerate import PartialState

        PartialState(cpu=best_device().type == "cpu")


def _joined() -> bool:
    return process_count() > 1 and distributed.is_initialized()


def wait_for_all() -> None:
    if _joined():
        distributed.barrier()


def from_writer(value: Value) -> Value:
    """The first process's `value`, in every process."""
    values = [value]
    if _joined():
        distributed.broadcast_object_list(values)
    return values[0]


def shared_out(work: Callable[[Sequence[Value]], Iterable[Result]], inputs: Sequence[Value]) -> list[Result]:
    """`work(inputs)`, a result for each input, of which each process works out a share and all get all."""
    if not _joined():
        return list(work(inputs))
    count = process_count()
    share = inputs[process_number() :: count]
    shares: list[Any] = [None] * count
    distributed.all_gather_object(shares, list(work(share)) if share else [])
    return [shares[place % count][place // count] for place in range(len(inputs))]
