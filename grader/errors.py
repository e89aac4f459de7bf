"""The one kind of error that the command line prints without a traceback."""


class UserError(Exception):
    """A problem that the user can mend. The message names the cause and says what to do."""
