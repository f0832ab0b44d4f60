"""Comparators: from pairs of records to comparison vectors."""

from bloomlink_common.arrays import Indexes, Words
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.comparison.anchors import LockedFilters
from bloomlink_linker.comparison.comparator import Comparator, Fields, Vectors
from bloomlink_linker.comparison.filters import FieldFilters, RecordFilters
from bloomlink_linker.comparison.variants import BestFilters, BestVectors, Variants

__all__ = ["Comparator", "Fields", "RecordFilters", "Vectors", "comparator_for", "field_comparator"]


def comparator_for(
    study: Study, words: Words, variants: Indexes | None = None
) -> Comparator | RecordFilters:
    """`variants` holds the node of each record that follows the nodes' own."""
    if not study.scheme.has_one_filter:
        return field_comparator(study, words, variants)
    if variants is None or not len(variants):
        return RecordFilters(study, words)
    return BestFilters(study, words, Variants.of(len(words), variants))


def field_comparator(
    study: Study, words: Words, variants: Indexes | None = None, sample: Words | None = None
) -> Comparator:
    """If `words` are only some of the records, the first of `sample` are a fair sample of all."""
    own = words if variants is None else words[: len(words) - len(variants)]
    comparator: Comparator
    if study.scheme is Scheme.ABF:
        comparator = FieldFilters(study, words, own if sample is None else sample)
    else:
        comparator = LockedFilters(study, words)
    if variants is None or not len(variants):
        return comparator
    return BestVectors(comparator, Variants.of(len(words), variants))
