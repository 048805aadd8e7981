"""The error that users can act on."""


class InputError(ValueError):
    """A file, item or option that cannot be used. The message says where the fault is and how to mend it."""
