"""Comparators: from pairs of records to comparison vectors."""

from bloomlink_common.arrays import Words
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.comparison.anchors import LockedFilters
from bloomlink_linker.comparison.comparator import Comparator, Fields, Vectors
from bloomlink_linker.comparison.filters import FieldFilters, RecordFilters

__all__ = ["Comparator", "Fields", "RecordFilters", "Vectors", "comparator_for", "field_comparator"]


def comparator_for(study: Study, words: Words) -> Comparator | RecordFilters:
    if study.scheme.has_one_filter:
        return RecordFilters(study, words)
    return field_comparator(study, words)


def field_comparator(study: Study, words: Words, sample: Words | None = None) -> Comparator:
    """If `words` are only some of the records, the first of `sample` are a fair sample of all."""
    if study.scheme is Scheme.ABF:
        return FieldFilters(study, words, words if sample is None else sample)
    return LockedFilters(study, words)
