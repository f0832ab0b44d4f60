"""The Orrico paper's linkage on Bloomlink's parts: encode, search, and take the best by Dice."""

from dataclasses import dataclass, replace

import numpy as np

from bloomlink.evaluation import Blocking, Confusion
from bloomlink.papers.orrico_data import Files
from bloomlink.papers.report import timed
from bloomlink.rehearsal.protocol import REHEARSAL_SECRET, REHEARSAL_STUDY_ID, encode_tables
from bloomlink_common import limits
from bloomlink_common.arrays import Flags, Floats, Indexes
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.options import Options, Search
from bloomlink_linker.records.parties import Records
from bloomlink_linker.search import Plan, Scan, candidates, tree_leaves
from bloomlink_owner.drafting import Choices, study_from

CUT = 0.85
LEAST_DICE = 0.7


@dataclass(frozen=True)
class Ranked:
    """Each target row's best candidate."""

    dice: Floats
    right: Flags
    findable: Flags
    seconds: float

    def confusion(self, cut: float = CUT) -> Confusion:
        """Over the target's rows. A link to the wrong row is both a false link and a miss."""
        linked = self.dice >= cut
        found = linked & self.right
        cases = (found, linked & ~found, self.findable & ~found, ~linked & ~self.findable)
        return Confusion(*(int(case.sum()) for case in cases))

    def roc(self) -> tuple[list[float], list[float]]:
        """The shares linked of the rows that have no partner, and rightly of those that have."""
        cuts = np.linspace(1, LEAST_DICE, 121)
        return (
            [float(np.mean(self.dice[~self.findable] >= cut)) for cut in cuts],
            [self.confusion(cut).pairwise.recall for cut in cuts],
        )


def encoded(data: Files, choices: Choices) -> Records:
    """Under abf, the fields' filters share the bits, so that records are about equally long."""
    study = study_from(data.profiles, replace(choices, study_id=REHEARSAL_STUDY_ID))
    if choices.scheme is Scheme.ABF and choices.bits:
        bits = max(choices.bits // len(study.fields), limits.MIN_SEGMENT_BITS)
        study = study_from(data.profiles, replace(choices, bits=bits, study_id=study.id))
    tables = {"indexed": data.indexed, "target": data.target}
    return encode_tables(tables, study, REHEARSAL_SECRET, threads=1)


def ranked(data: Files, records: Records, search: Search, leaf_size: int | None = None) -> Ranked:
    def dice(left: Indexes, right: Indexes) -> Floats:
        a, b = records.words[left], records.words[right]
        ones = [np.bitwise_count(words).sum(axis=1) for words in (a & b, a, b)]
        similarity: Floats = 2 * ones[0] / (ones[1] + ones[2])
        return similarity

    def wanted(_left: Indexes, _right: Indexes, left: Indexes, right: Indexes) -> Flags:
        return dice(left, right) >= CUT

    plan, options = Plan(scans=(_scan(records),)), Options(search, leaf_size, threads=1)
    found, seconds = timed(lambda: candidates(records.words, records.party, plan, options, wanted))
    across = records.party[found.left] != records.party[found.right]
    left, right = found.left[across], found.right[across]
    scores = dice(left, right)
    order = np.argsort(-scores, kind="stable")
    targets, first = np.unique(right[order] - data.indexed.rows, return_index=True)
    best, correct = np.zeros(len(data.partner)), np.zeros(len(data.partner), np.bool_)
    best[targets] = scores[order[first]]
    correct[targets] = left[order[first]] == data.partner[targets]
    return Ranked(best, correct, data.partner >= 0, seconds)


def indexing(data: Files, records: Records, leaf_size: int | None = None) -> tuple[Blocking, Flags]:
    """The tree's measures over pairs across the files, and which true pairs share a leaf."""
    options = Options(Search.TREE, leaf_size, threads=1)
    leaves = tree_leaves(records.words, records.party, _scan(records), options)
    indexed, target = np.split(leaves, [data.indexed.rows])
    compared = int(np.bincount(indexed, minlength=leaves.max() + 1)[target].sum())
    findable = data.partner >= 0
    kept = indexed[data.partner[findable]] == target[findable]
    return Blocking(compared, int(kept.sum()), len(kept), len(indexed) * len(target)), kept


def _scan(records: Records) -> Scan:
    return Scan(slice(0, records.study.width), LEAST_DICE)
