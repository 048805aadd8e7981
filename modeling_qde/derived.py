"""Values that follow from a module's weights, kept between calls so that one item does not pay for them."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from torch import Tensor, nn

Value = TypeVar("Value")

# Apart from the modules, so that copying or saving one is not affected.
_known: WeakKeyDictionary[nn.Module, dict[Hashable, tuple[Any, Any]]] = WeakKeyDictionary()


def derived(owner: nn.Module, name: Hashable, sources: Sequence[Tensor], build: Callable[[], Value]) -> Value:
    """`build()`, which runs again only once one of `sources` has changed."""
    own, stamp = _known.setdefault(owner, {}), [_stamp(tensor) for tensor in sources]
    if name not in own or own[name][0] != stamp:
        own[name] = stamp, build()
    return own[name][1]


def _stamp(tensor: Tensor) -> tuple[int, int, list[float]]:
    # Merging an adapter changes a weight without raising its version, so some values are compared too.
    values = tensor.detach().flatten()
    sample = values[:: len(values) // 16 + 1].tolist()
    return tensor.data_ptr(), 0 if tensor.is_inference() else tensor._version, sample
