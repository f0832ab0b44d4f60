"""Refusing Bloom filters so full of ones that strangers look alike."""

import statistics
from collections.abc import Iterable, Iterator

import numpy as np

from bloomlink_common import limits
from bloomlink_common.arrays import Words
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Study

_SAMPLE_ROWS = 4_096


def unsaturated(study: Study, batches: Iterable[Words]) -> Iterator[Words]:
    """The same batches of records, unless the first that has filters shows them saturated."""
    # With no fixed number of hashes, a filter is half full whatever the values.
    fixed = [s for s, spec in zip(study.segments, study.filters, strict=False) if spec.hashes]
    for words in batches:
        ones = [np.bitwise_count(words[:_SAMPLE_ROWS, s.words]).sum(axis=1) / s.bits for s in fixed]
        if fills := [float(share[share > 0].mean()) for share in ones if share.any()]:
            fixed = []
            if (fill := statistics.median(fills)) > limits.MAX_FILTER_FILL:
                raise BloomlinkError(
                    f"The study's filters are saturated: {fill:.0%} of their bits are ones, so "
                    "strangers would look alike. Draft it again without --hashes, which leaves "
                    "them half full, or with fewer hashes or more --bits."
                )
        yield words
