"""Search: the pairs worth scoring. It knows no scorer and no study; see docs/search.md."""

from bloomlink_linker.search.plan import Candidates, Join, Plan, Scan, Wanted
from bloomlink_linker.search.searching import candidates, tree_leaves

__all__ = ["Candidates", "Join", "Plan", "Scan", "Wanted", "candidates", "tree_leaves"]
