"""The filters of clkhash 0.18.3, bit for bit, for owners whose partners still use it.

This is the one exception to the rules on keys, checks and shuffling. clkhash itself cannot be
installed beside Bloomlink, because it needs a release of cryptography that has no HPKE.
"""

from bloomlink_owner.clkhash.encoding import LACKS, encode_like_clkhash

__all__ = ["LACKS", "encode_like_clkhash"]
