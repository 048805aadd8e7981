"""The `qde` command as a module, which is what launchers take: `torchrun -m modeling_qde train ...`."""

from .cli import program

raise SystemExit(program())
