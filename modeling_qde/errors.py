"""Errors that users can act on."""


class InputError(ValueError):
    """A file, item or option that cannot be used. The message says where the fault is and how to mend it."""


class DivergenceError(InputError):
    def __init__(self, sign: str) -> None:
        super().__init__(f"training diverged ({sign}), so no model was saved. Try a lower learning_rate")
