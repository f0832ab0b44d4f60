"""The frequency attack: align equal segments with the register's values by their counts.

A *pin* pairs an equivalence class of the records with one of the reference. The known records give
the first pins, and so do the commonest classes, by rank. A row whose pins leave one likely person
gives pins for its other segments.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from bloomlink.attacks.hamming import Matrix
from bloomlink.attacks.nearest_neighbours import nearest
from bloomlink.attacks.view import Guesses, Landmarks, Matches, View
from bloomlink_common.arrays import Flags, Floats, Indexes, Integers
from bloomlink_common.runtime.kernels import kernel

_ROUNDS = 25
_SURE = 2.0
_CLASH = 3.0
"""The log odds against a person who contradicts a pin."""
_RANK_GAP = 1.5
"""A class is pinned by rank if its neighbours in the ranking are this many deviations away."""
_CANDIDATES_A_ROUND = 50_000_000
_MOST_RANKS = 200


def frequency_alignment(view: View) -> Guesses:
    landmarks = view.known
    ranked = _pins_by_rank(view)
    for _ in range(_ROUNDS):
        matches = _match_by_pins(view, _pins(view, landmarks, ranked))
        before, landmarks = len(landmarks), view.known + matches.surest(_SURE)
        if len(landmarks) <= before * 1.01:
            break
    return Guesses(matches, _match_by_counts(view))


def _match_by_counts(view: View) -> Matches:
    """The person nearest to each target in how many share each segment. Most targets are alike."""
    counts, targets = view.counts, view.targets
    patterns = np.hstack([counts.seen[targets], counts.present[targets]], dtype=np.float32)
    distinct, pattern = np.unique(patterns, axis=0, return_inverse=True)
    seen, used = np.hsplit(distinct, 2)
    found = nearest(np.arange(len(distinct)), seen, counts.expected[: view.people], used)
    return replace(found[pattern], rows=targets)


def _pins_by_rank(view: View) -> Indexes:
    pins = np.full(len(view.classes.sizes), -1, np.int32)
    for segment in range(len(view.joinable)):
        rankings = []
        for side in (view.classes, view.reference_classes):
            column = side.of[:, segment]
            own = pl.Series(column[column >= 0]).unique().sort().to_numpy()
            rankings.append(own[np.argsort(-side.people[own])[:_MOST_RANKS]])
        real, reference = (ranking[: min(map(len, rankings))] for ranking in rankings)
        gaps = -np.diff(2 * np.sqrt(view.classes.people[real]), prepend=np.inf, append=0)
        # The last rank is clear only if there is nothing after it.
        gaps[-1] *= len(real) < _MOST_RANKS
        clear = np.minimum(gaps[:-1], gaps[1:]) >= _RANK_GAP
        pins[real[clear]] = reference[clear]
    return pins


def _pins(view: View, landmarks: Landmarks, ranked: Indexes) -> Indexes:
    """Each class follows most of its landmarks, and the known records above all."""
    real, reference = (
        view.classes.of[landmarks.rows],
        view.reference_classes.of[landmarks.references],
    )
    usable = (real >= 0) & (reference >= 0)
    weight = np.where(np.nonzero(usable)[0] < len(view.known), 1e6, 1)
    votes = pl.DataFrame({"real": real[usable], "reference": reference[usable], "weight": weight})
    tally = (
        votes.group_by("real", "reference")
        .sum()
        .sort("weight", "real", "reference", descending=True)
    )
    won = tally.unique("real", keep="first", maintain_order=True).unique("reference", keep="first")
    pins = np.where(np.isin(ranked, won["reference"].to_numpy()), -1, ranked).astype(np.int32)
    pins[won["real"].to_numpy()] = won["reference"].to_numpy()
    return pins


def _match_by_pins(view: View, pins: Indexes) -> Matches:
    reference, counts = view.reference_classes, view.counts
    pinned = pins[view.classes.of]
    sizes = np.where(reference.sizes > 0, reference.sizes, _CANDIDATES_A_ROUND).astype(np.int32)[
        pinned
    ]
    sizes[view.known.rows] = _CANDIDATES_A_ROUND
    least = sizes.min(axis=1)
    order = np.argsort(least, kind="stable")
    rows = np.sort(order[np.cumsum(least[order]) < _CANDIDATES_A_ROUND])
    taken = np.zeros(len(reference.sizes), bool)
    taken[pins[pins >= 0]] = True
    rarity = np.log(view.people / np.maximum(reference.sizes, 1))
    people, margin = np.zeros(len(rows), np.int64), np.zeros(len(rows))
    _score_candidates(
        np.take_along_axis(pinned[rows], np.argsort(sizes[rows], axis=1)[:, :2], axis=1),
        pinned[rows], counts.present[rows], counts.seen[rows],
        reference.of, counts.expected, reference.starts, reference.members, taken, rarity,
        view.people, people, margin,
    )  # fmt: skip
    return Matches(rows, people, margin)


@kernel
def _score_candidates(
    tried: Indexes,
    pinned: Indexes,
    present: Flags,
    seen: Matrix,
    classes: Indexes,
    predicted: Matrix,
    starts: Integers,
    members: Indexes,
    taken: Flags,
    rarity: Floats,
    population: int,
    people: Integers,
    margin: Floats,
) -> None:
    """Score the members of each row's smallest pinned classes, `tried` (rows, 1 or 2).

    `pinned`, `present` and `seen` have a row for each row, `classes` and `predicted` for each
    person, and all a column for each segment.
    The second class is tried only if it is small, in case the first pin is wrong.
    """
    for row in range(len(tried)):
        top, total = -np.inf, 0.0
        first = tried[row, 0]
        for attempt in range(tried.shape[1]):
            own = tried[row, attempt]
            if own < 0 or (attempt and starts[own + 1] - starts[own] > 100):
                break
            for member in range(starts[own], starts[own + 1]):
                person, score, repeat = members[member], 0.0, False
                for s in range(pinned.shape[1]):
                    theirs = classes[person, s]
                    repeat |= attempt > 0 and theirs == first
                    if not present[row, s]:
                        score += _CLASH * (theirs < 0)
                    elif theirs >= 0 and pinned[row, s] == theirs:
                        score += rarity[theirs]
                    elif theirs < 0 or pinned[row, s] >= 0 or taken[theirs]:
                        score -= _CLASH
                    else:
                        score += 0.5 - min((seen[row, s] - predicted[person, s]) ** 2 / 2, _CLASH)
                if repeat:
                    continue
                total = total * np.exp(min(top - score, 0)) + np.exp(min(score - top, 0))
                if score > top:
                    top, people[row] = score, person
        margin[row] = -np.log(total - 1 + population * np.exp(-_CLASH - top) + 1e-12)
