"""Telling matches from the tail of all other pairs, in histograms of likeness.

Each further shared token makes a pair of strangers or relatives rarer by about the same factor, so
their number falls exponentially. Matches form a bell near the top. Every two parties have the same
two shapes and their own amounts of each, so a party without duplicates shows the tail alone.

Without weights an address can fill most of a filter, and people who live together then form a hump
on the tail. With weights, such a hump is more likely to be matches with errors.
"""

from dataclasses import dataclass

import numpy as np

from bloomlink_common.arrays import Flags, Floats
from bloomlink_linker.model.one_filter.likeness import GRADES, LIKENESS, USUAL_SLOPE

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
_TAIL_PRIOR = -((np.log(_SLOPES[:, None] / USUAL_SLOPE) / 0.3) ** 2) / 2
_BELL_PRIOR = -(((_CENTRES - 0.8) / 0.15) ** 2 + (np.log(_WIDTHS / 0.25) / 0.25) ** 2) / 2
_HUMP_CENTRES, _HUMP_WIDTHS, _HUMP_SHARES = (
    grid.reshape(-1, 1)
    for grid in np.meshgrid(np.linspace(0.1, 0.7, 9), (0.1, 0.14, 0.19), (0.15, 0.35, 0.55, 0.75))
)
_HUMP_EVIDENCE = 100
"""The gain in log likelihood that a hump of relatives needs to be believed."""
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


def match_odds(counts: Floats, pairs: Floats, within: Flags, unweighted: bool) -> Floats:
    """The odds of a match, in the shape (strata, grades) of the candidates' `counts`.

    For each stratum, `pairs` is all its pairs of rows, and `within` whether it is one party's.
    """
    weight, share = _weights(counts.sum(axis=0)), pairs / max(pairs.sum(), 1)
    groups = np.stack([within, ~within]).astype(np.float64)
    pooled = _Histograms(groups @ counts, groups @ share, weight)
    tails = _densities(-_SLOPES[:, None] * LIKENESS, weight)
    bells = _densities(_normal(LIKENESS, _CENTRES[:, None], _WIDTHS[:, None]), weight)
    fit = pooled.fit(tails, bells) + _TAIL_PRIOR + _BELL_PRIOR
    if unweighted:
        humped = _with_hump(pooled, tails, tails[fit.max(axis=1).argmax()], bells)
        better = pooled.fit(humped, bells) + _TAIL_PRIOR + _BELL_PRIOR
        if better.max() > fit.max() + _HUMP_EVIDENCE:
            tails, fit = humped, better
    best = np.unravel_index(fit.argmax(), fit.shape)
    tail, bell = tails[best[0]], bells[best[1]]
    others, matches = _Histograms(counts, share, weight).amounts(tail, bell, rounds=50)
    relatives = share[:, None] * min((2 * pairs.sum()) ** 0.5, _SMALL_JOB) * _RELATIVES
    return np.maximum.accumulate(matches * bell / np.maximum(others * tail, relatives), axis=1)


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
    """Shapes from their logarithms, each with a weighted sum of 1."""
    shapes = np.exp(logarithms)
    scaled: Floats = shapes / (shapes @ weight)[:, None]
    return scaled


@dataclass(frozen=True)
class _Histograms:
    counts: Floats
    """Shape (strata, grades)."""
    share: Floats
    """Each stratum's share of all pairs of rows."""
    weight: Floats

    def fit(self, tails: Floats, bells: Floats) -> Floats:
        """The log likelihood of every tail with every bell. Climbing ends on poor local peaks."""
        tails, bells = tails[:, None, None], bells[None, :, None]
        others, matches = self.amounts(tails, bells, rounds=6)
        expected = others * self._binned(tails) + matches * self._binned(bells)
        fit: Floats = (self._binned(self.counts) * np.log(expected) - expected).sum(axis=(2, 3))
        return fit

    def amounts(self, tail: Floats, bell: Floats, rounds: int) -> tuple[Floats, Floats]:
        """Each stratum's other pairs and matches. The others stay near its share of them all."""
        seen, ratio = self._binned(self.counts), self._binned(bell) / self._binned(tail)
        others = matches = np.ones(1)
        for _ in range(rounds):
            found = (seen / (1 + matches / others * ratio)).sum(axis=-1, keepdims=True)
            usual = self.share[:, None] * (found.sum(axis=-2, keepdims=True) + 1) + 1e-9
            others = usual * (found + _PRIOR_OTHERS) / (usual + _PRIOR_OTHERS)
            matches = seen.sum(axis=-1, keepdims=True) - found + _PRIOR_MATCHES
        return others, matches

    def _binned(self, values: Floats) -> Floats:
        used = np.add.reduceat(self.weight, _BINS) > 0
        return np.add.reduceat(values * self.weight, _BINS, axis=-1)[..., used]


def _with_hump(seen: _Histograms, tails: Floats, best_tail: Floats, bells: Floats) -> Floats:
    """All the tails, with the hump that suits the best of them."""
    humps = _HUMP_SHARES * _densities(_normal(LIKENESS, _HUMP_CENTRES, _HUMP_WIDTHS), seen.weight)
    hump = seen.fit((1 - _HUMP_SHARES) * best_tail + humps, bells[::3]).max(axis=1).argmax()
    humped: Floats = (1 - _HUMP_SHARES[hump]) * tails + humps[hump]
    return humped
