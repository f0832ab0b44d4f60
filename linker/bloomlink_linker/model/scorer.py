"""What every scheme's scorer offers, and the choice of one."""

from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.model.by_field import fit_fields
from bloomlink_linker.model.contract import Pairs, Scorer
from bloomlink_linker.model.one_filter import fit_filter
from bloomlink_linker.records.nodes import Nodes


def has_one_segment(study: Study) -> bool:
    return study.scheme in (Scheme.CLK, Scheme.RLB)


def fit(nodes: Nodes, pairs: Pairs) -> Scorer:
    """Learn from candidate pairs how much their similarities say."""
    return (fit_filter if has_one_segment(nodes.study) else fit_fields)(nodes, pairs)
