"""The graph attack: match the similarity graphs of records and register, with none known."""

from bloomlink.attacks.neighbourhoods import match_by_neighbourhood
from bloomlink.attacks.profiles import bootstrap
from bloomlink.attacks.spectral_alignment import match_by_spectrum
from bloomlink.attacks.view import Guesses, Matches, View
from bloomlink_common.study.vocabulary import Scheme

_SURE = 2.0
_MOST_SEEDS = 1_000


def graph_matching(view: View) -> Guesses:
    """The surest matches of nodes then stand in for known records."""
    dense = match_by_spectrum(view) if view.filters else Matches.none()
    sparse = Matches.none()
    if view.study.scheme not in (Scheme.CLK, Scheme.RLB):
        sparse = match_by_neighbourhood(view)
    seeds = dense.surest(_SURE, _MOST_SEEDS)
    if len(seeds) <= len(dense.rows) / 10:
        seeds = sparse.surest(_SURE, _MOST_SEEDS)
    grown = bootstrap(view, seeds)
    return Guesses(sparse.updated(grown.scanned), dense.updated(grown.sampled))
