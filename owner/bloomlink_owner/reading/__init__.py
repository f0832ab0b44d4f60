"""From a user's files, database or frame to cleaned fields, in the same way for every command."""

from bloomlink_owner.reading.options import ReadOptions
from bloomlink_owner.reading.sources.formats import party_name, read_raw
from bloomlink_owner.reading.table import Table, open_table, open_tables

__all__ = ["ReadOptions", "Table", "open_table", "open_tables", "party_name", "read_raw"]
