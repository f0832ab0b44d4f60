"""The only code that handles the bytes of the owners' secret.

All other code holds a `Secret`, which gives out derived keys and nothing else. The contracts in
pyproject.toml stop it from importing the modules that see the bytes.
"""

from bloomlink_owner.secret.clkhash_keys import clkhash_keys
from bloomlink_owner.secret.key_derivation import Keys, Secret, key_check
from bloomlink_owner.secret.secret_file import SECRET_BYTES, new_secret

__all__ = ["SECRET_BYTES", "Keys", "Secret", "clkhash_keys", "key_check", "new_secret"]
