"""The field scorer of the fitted run, kept for the runs after it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bloomlink_common.outputs import written
from bloomlink_linker.nodes import Nodes
from bloomlink_linker.scoring.by_field import FieldScorer
from bloomlink_linker.scoring.mixture import Mixture

_FILE = "model.npz"


def save_model(scorer: FieldScorer, parties: Sequence[str], folder: Path) -> None:
    """`parties` are in the order that the scorer knows them in."""
    arrays = {name: value for name, value in vars(scorer.mixture).items() if name != "kinds"}
    with written(folder / _FILE) as file:
        np.savez(file, parties=np.array(parties), unseen=scorer.unseen, **arrays)


def load_model(folder: Path, nodes: Nodes) -> FieldScorer:
    """For nodes whose parties may be in another order."""
    with np.load(folder / _FILE) as stored:
        arrays = dict(stored)
    parties, unseen = arrays.pop("parties").tolist(), float(arrays.pop("unseen"))
    mixture = Mixture(tuple(nodes.study.kinds.values()), **arrays)
    was = np.array([parties.index(party.name) for party in nodes.parties])
    expected = mixture.expected[np.minimum.outer(was, was), np.maximum.outer(was, was)]
    return FieldScorer(replace(mixture, expected=expected), unseen)
