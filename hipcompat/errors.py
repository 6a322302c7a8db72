"""The one exception that reaches users."""


class HipcompatError(Exception):
    """Bad usage or input. The message names the cause, and the command line exits with status 2."""
