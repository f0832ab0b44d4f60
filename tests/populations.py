"""Invented parties, as tables."""

import numpy as np

from bloomlink.synth import Recipe, synthesise
from bloomlink_owner.reading import open_table


def invent(**recipe):
    """Each party's frame, and each row's entity."""
    made = synthesise(Recipe(**recipe))
    return made.parties, made.truth["entity"].to_numpy().astype(np.int64)


def tables(frames):
    return {name: open_table(frame) for name, frame in frames.items()}


def linked_share(labels):
    return np.mean(np.bincount(labels)[labels] > 1)
