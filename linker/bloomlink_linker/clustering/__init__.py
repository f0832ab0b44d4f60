"""Hierarchical clustering of a sparse graph of scored pairs."""

from bloomlink_linker.clustering.agglomeration import agglomerate
from bloomlink_linker.clustering.dendrogram import Dendrogram, components

__all__ = ["Dendrogram", "agglomerate", "components"]
