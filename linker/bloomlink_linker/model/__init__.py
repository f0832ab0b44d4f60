"""Scoring pairs with a model that is learnt from the uploads alone."""

from bloomlink_linker.model.contract import Pairs, Scorer, Scores
from bloomlink_linker.model.scorer import fit, has_one_segment

__all__ = ["Pairs", "Scorer", "Scores", "fit", "has_one_segment"]
