"""Whether two sets of labels, or labels and estimates, can be compared."""

from ..files import Bank
from ..model.errors import InputError, option

# Each of these has units that no other label has, whatever its direction.
_APART = {"proportion_correct", "percent_correct", "discrimination"}


def check_scale(bank: Bank, other: str, label_name: str | None, higher_is: str | None) -> None:
    """Refuse the labels of `bank` beside those of `other`. A file of predictions names no label."""
    names = {bank.label_name, label_name or bank.label_name}
    if (bank.higher_is or higher_is) != higher_is or (len(names) > 1 and names & _APART):
        raise InputError(
            f"{bank.table.name} has {scale_name(bank.label_name, bank.higher_is)}, but {other} has "
            f"{scale_name(label_name, higher_is)}, so they cannot be compared",
            remedy=f"put both on one scale, or choose with {option('label')} and {option('higher_is')}",
        )


def scale_name(label_name: str | None, higher_is: str | None) -> str:
    return (label_name or "estimates") + (f" (higher is {higher_is})" if higher_is else "")
