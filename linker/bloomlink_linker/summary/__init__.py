"""Aggregates of a run, for its operator."""

from bloomlink_linker.summary.run import PartyRun, Run, SearchRun
from bloomlink_linker.summary.schema import Curves, Summary, TrueScore

__all__ = ["Curves", "PartyRun", "Run", "SearchRun", "Summary", "TrueScore"]
