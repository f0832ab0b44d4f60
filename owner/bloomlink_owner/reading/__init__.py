"""From a user's file or frame to cleaned fields, in the same way for every command."""

from bloomlink_owner.reading.options import ReadOptions
from bloomlink_owner.reading.sources.formats import read_raw
from bloomlink_owner.reading.table import Table, open_table

__all__ = ["ReadOptions", "Table", "open_table", "read_raw"]
