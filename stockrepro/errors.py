"""The one exception that a user is meant to read."""


class UserError(Exception):
    """Something the user can put right. Commands print the message and exit with status 2."""
