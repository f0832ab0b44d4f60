"""How good a linkage is, given the truth."""

from bloomlink.evaluation.blocking import Blocking, blocking
from bloomlink.evaluation.clusters import ClusterTypes, cluster_types
from bloomlink.evaluation.curves import Curve, Cut, merge_curve, pair_curve
from bloomlink.evaluation.pairs import Confusion, Pairwise, confusion, pairwise
from bloomlink.evaluation.person_links import PersonLinks, person_links
from bloomlink.evaluation.truth import Truth, read_truth

__all__ = [
    "Blocking",
    "ClusterTypes",
    "Confusion",
    "Curve",
    "Cut",
    "Pairwise",
    "PersonLinks",
    "Truth",
    "blocking",
    "cluster_types",
    "confusion",
    "merge_curve",
    "pair_curve",
    "pairwise",
    "person_links",
    "read_truth",
]
