"""Seeded graph matching: propagation from landmarks along equal segments.

A row that shares a key with a landmark is one of the few people who share that anchor's values
with it. The keys that differ, the locked fields that the equal key opens and the filters tell
which. A sure row becomes a landmark, and the walk goes on from there.
"""

import numpy as np
import polars as pl

from bloomlink.attacks.comparison_vectors import expected, mismatch, observed
from bloomlink.attacks.equivalence_classes import runs
from bloomlink.attacks.view import Landmarks, Matches, View
from bloomlink_common.arrays import Integers
from bloomlink_common.runtime.kernels import spans

_ROUNDS = 60
_SURE = 1.5
_LARGEST_CLASS = 300
_MOST_WITNESSES = 6
_CLASSES_TRIED = 2
_NOBODY = 7.0
"""The mismatch, for each witness, of a row that is none of its candidates."""
_BLOCK_ROWS = 2_000


def propagate(view: View, landmarks: Landmarks, old: int = 0) -> tuple[Landmarks, Matches]:
    """All the landmarks and the rows reached, walking from the landmarks after the first `old`."""
    found = Matches.none()
    for _ in range(_ROUNDS):
        if old == len(landmarks):
            break
        matches = match_by_witness(view, landmarks, _reached(view, landmarks, old))
        found = found.updated(matches)
        old, landmarks = len(landmarks), landmarks + matches.surest(_SURE)
    return landmarks, found


def _reached(view: View, landmarks: Landmarks, old: int) -> Integers:
    """The other rows that share a segment with a landmark after the first `old`."""
    touched = np.zeros(len(view.classes.sizes), bool)
    touched[view.classes.of[landmarks.rows[old:]]] = True
    touched[-1] = False
    return np.setdiff1d(np.flatnonzero(touched[view.classes.of].any(axis=1)), landmarks.rows)


def match_by_witness(view: View, landmarks: Landmarks, rows: Integers) -> Matches:
    """A row's witnesses are landmarks that share a segment with it: the first of each class."""
    witness = np.full(len(view.classes.sizes), -1)
    own, references = (
        view.classes.of[landmarks.rows],
        view.reference_classes.of[landmarks.references],
    )
    usable = (
        (own >= 0)
        & (references >= 0)
        & (view.reference_classes.sizes[references] <= _LARGEST_CLASS)
    )
    number, _ = np.nonzero(usable)
    classes, first = np.unique(own[usable], return_index=True)
    witness[classes] = number[first]
    blocks = spans(len(rows), _BLOCK_ROWS) or [slice(0)]
    best = pl.concat(_score_candidates(view, landmarks, witness, rows[span]) for span in blocks)
    return Matches(*(best[name].to_numpy() for name in ("row", "person", "margin")))


def _score_candidates(
    view: View, landmarks: Landmarks, witness: Integers, rows: Integers
) -> pl.DataFrame:
    witnesses = witness[view.classes.of[rows]]
    place, segment = np.nonzero(witnesses >= 0)
    number = witnesses[place, segment]
    reference_class = view.reference_classes.of[landmarks.references[number], segment]
    size = view.reference_classes.sizes[reference_class]
    links = pl.DataFrame({"place": place, "number": number, "class": reference_class, "size": size})
    links = links.sort("place", "size").unique(
        ["place", "number"], keep="first", maintain_order=True
    )
    rank = pl.int_range(pl.len()).over("place")
    links, tried = links.filter(rank < _MOST_WITNESSES), links.filter(rank < _CLASSES_TRIED)

    source, people = view.reference_classes.expand(tried["class"].to_numpy())
    pairs = np.unique(tried["place"].to_numpy()[source] * view.people + people)
    candidate, people = np.divmod(pairs, view.people)

    place, seen_from = links["place"].to_numpy(), landmarks[links["number"].to_numpy()]
    counts = np.bincount(place, minlength=len(rows))
    pair, link = runs((np.cumsum(counts) - counts)[candidate], counts[candidate])
    seen = observed(view, rows[place], seen_from.rows)[link]
    predicted = expected(view, people[pair], seen_from.references[link])
    witnessed = np.bincount(pair, mismatch(view, seen, predicted) - _NOBODY, len(pairs))
    cost = witnessed + view.counts.cost(rows[candidate], people)
    return _best(pl.DataFrame({"row": rows[candidate], "person": people, "score": -cost}))


def _best(scored: pl.DataFrame) -> pl.DataFrame:
    """Each row's best person, if likelier than nobody, with the odds against all the rest."""
    score = pl.col("score")
    rivals = (score - score.max()).exp().sum() - 1 + (-score.max()).exp()
    best = scored.group_by("row", maintain_order=True).agg(
        pl.col("person").get(score.arg_max()), score.max(), margin=-rivals.clip(1e-12).log()
    )
    return best.filter(score > -_NOBODY)
