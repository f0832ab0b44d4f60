"""The interpreter of a study: cleaned values become the words of encoded records."""

from bloomlink_owner.schemes.anchors import field_filters
from bloomlink_owner.schemes.encoder import Encoder

__all__ = ["Encoder", "field_filters"]
