"""Aggregates of a run, for its operator."""

from bloomlink_linker.summary.model import Curves, Summary, TrueScore
from bloomlink_linker.summary.run import PartyRun, Run, SearchRun

__all__ = ["Curves", "PartyRun", "Run", "SearchRun", "Summary", "TrueScore"]
