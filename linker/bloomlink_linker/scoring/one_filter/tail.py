"""Telling matches from the tail of all other pairs, in histograms of likeness.

Each further shared token makes a pair of strangers or relatives rarer by about the same factor, so
their number falls exponentially. Matches form a bell near the top. Every two parties have the same
two shapes and their own amounts of each, so a party without duplicates shows the tail alone.
"""

import numpy as np

from bloomlink_common.arrays import Flags, Floats
from bloomlink_linker.scoring.one_filter.likeness import GRADES, LIKENESS, USUAL_SLOPE

_SLOPES = np.geomspace(8, 40, 24)
_CENTRES, _WIDTHS = np.array(
    [
        (centre, width)
        for centre in np.linspace(0.3, 1.4, 19)
        for width in np.geomspace(0.08, 0.5, 10)
        # Some matches are nearly equal and few share nothing. Other bells fit relatives.
        if centre + 1.5 * width >= 0.85 and centre >= 1.6 * width
    ]
).T
_MARGIN = 0.17
"""The search's floor rounds the tail off up to this far above its peak."""
_TRUSTED_COUNT = 100
"""The shapes are only roughly right, so no grade counts for more pairs than this."""
_FEW_PAIRS = 100
_SMALL_JOB = 300
_RELATIVES = 0.02 * np.exp(-8 * LIKENESS)
"""The pairs of relatives to expect for each row of a job too small to show their tail."""
_PRIOR_MATCHES, _PRIOR_OTHERS = 0.3, 100
_BINS = np.arange(0, GRADES, 4)


def match_odds(counts: Floats, pairs: Floats, within: Flags) -> Floats:
    """The odds of a match, in the shape (strata, grades) of the candidates' `counts`.

    For each stratum, `pairs` is all its pairs of rows, and `within` whether it is one party's.
    """
    weight, share = _weights(counts.sum(axis=0)), pairs / max(pairs.sum(), 1)
    tails = _densities(-_SLOPES[:, None] * LIKENESS, weight)
    bells = _densities(_normal(LIKENESS, _CENTRES[:, None], _WIDTHS[:, None]), weight)
    seen, all_tails, all_bells = (
        np.add.reduceat(values * weight, _BINS, axis=1)[:, np.add.reduceat(weight, _BINS) > 0]
        for values in (counts, np.exp(tails), np.exp(bells))
    )
    pooled = np.stack([within, ~within]).astype(np.float64)
    tail, bell = _likeliest(pooled @ seen, pooled @ share, all_tails, all_bells)
    others, matches = _amounts(seen, share, all_tails[tail], all_bells[bell], rounds=50)
    relatives = share[:, None] * min((2 * pairs.sum()) ** 0.5, _SMALL_JOB) * _RELATIVES
    odds = matches * np.exp(bells[bell]) / np.maximum(others * np.exp(tails[tail]), relatives)
    return np.maximum.accumulate(odds, axis=1)


def _weights(counts: Floats) -> Floats:
    """How much each grade's pairs count in the fit."""
    smooth = np.convolve(counts, np.ones(7) / 7, "same")
    median = int(np.searchsorted(np.cumsum(counts), counts.sum() / 2))
    start = LIKENESS[int(smooth[: median + 1].argmax())] + _MARGIN
    start = min(start, 0 if counts.sum() < _FEW_PAIRS else 0.6)
    weight: Floats = (start <= LIKENESS) * (LIKENESS <= 1) / (1 + smooth / _TRUSTED_COUNT)
    return weight


def _normal(value: Floats, mean: Floats | float, deviation: Floats | float) -> Floats:
    """The logarithm of a normal density, up to a constant."""
    return -(((value - mean) / deviation) ** 2) / 2


def _densities(logarithms: Floats, weight: Floats) -> Floats:
    """The logarithms of shapes, scaled so that each one's weighted sum is 1."""
    scaled: Floats = logarithms - np.log(np.exp(logarithms) @ weight)[:, None]
    return scaled


def _likeliest(seen: Floats, share: Floats, tails: Floats, bells: Floats) -> tuple[int, int]:
    """The best tail and bell. All are tried, because climbing ends on poor local peaks."""
    tails, bells = tails[:, None, None], bells[None, :, None]
    others, matches = _amounts(seen, share, tails, bells, rounds=6)
    expected = others * tails + matches * bells
    fit = (seen * np.log(expected) - expected).sum(axis=(2, 3))
    fit += _normal(np.log(_SLOPES), np.log(USUAL_SLOPE), 0.3)[:, None]
    fit += _normal(_CENTRES, 0.8, 0.15) + _normal(np.log(_WIDTHS), np.log(0.25), 0.25)
    return divmod(int(fit.argmax()), len(_CENTRES))


def _amounts(
    seen: Floats, share: Floats, tail: Floats, bell: Floats, rounds: int
) -> tuple[Floats, Floats]:
    """Each stratum's other pairs and matches. The others stay near its `share` of them all."""
    others = matches = np.ones(1)
    for _ in range(rounds):
        found = (seen / (1 + matches / others * (bell / tail))).sum(axis=-1, keepdims=True)
        usual = share[:, None] * (found.sum(axis=-2, keepdims=True) + 1) + 1e-9
        others = usual * (found + _PRIOR_OTHERS) / (usual + _PRIOR_OTHERS)
        matches = seen.sum(axis=-1, keepdims=True) - found + _PRIOR_MATCHES
    return others, matches
