"""The one error that users are meant to see."""


class BloomlinkError(Exception):
    """A sentence for the person at the keyboard: what is wrong, where, and what to do.

    It never quotes a cell, a secret or a token.
    """
