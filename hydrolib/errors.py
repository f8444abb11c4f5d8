"""The error that the command line shows as one line."""


class HydrolibError(ValueError):
    """Something the user can put right; the message names the cause."""
