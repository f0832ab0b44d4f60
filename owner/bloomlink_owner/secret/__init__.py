"""The owners' secret: its file, the keys derived from it, and passing it to another owner."""

from bloomlink_owner.secret.secret_file import new_secret

__all__ = ["new_secret"]
