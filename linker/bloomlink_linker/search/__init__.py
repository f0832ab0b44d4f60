"""Search: the pairs worth scoring. It knows no scorer and no study; see docs/search.md."""

from bloomlink_linker.search.candidate_generation import candidates, tree_leaves
from bloomlink_linker.search.plan import Candidates, Join, Plan, Scan, Wanted

__all__ = ["Candidates", "Join", "Plan", "Scan", "Wanted", "candidates", "tree_leaves"]
