"""Adding records to an earlier result."""

from dataclasses import replace

import numpy as np
import polars as pl

from bloomlink.integration.paper_method import Earlier
from bloomlink.integration.result import Integration
from bloomlink.integration.settings import Settings
from bloomlink.integration.sources import Sources, digest_of
from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.clustering import Dendrogram


def inherited(settings: Settings, earlier: Integration) -> Settings:
    if settings != Settings(threads=settings.threads):
        raise BloomlinkError(
            "An earlier result fixes the distance, the algorithm and the threshold. "
            "Leave out those options, or leave out --earlier."
        )
    return replace(earlier.run.settings, threshold=earlier.threshold, threads=settings.threads)


def places_of(earlier: Integration, sources: Sources) -> Indexes:
    """Where each of the earlier rows is now."""
    now = _named_rows(sources.ids).with_row_index("place")
    found = _named_rows(earlier.ids).join(
        now, on=["party", "id"], how="left", maintain_order="left"
    )
    lost = found.filter(pl.col("place").is_null())
    if len(lost):
        raise BloomlinkError(
            f"The earlier result has {len(lost):,} rows that these files lack, starting in party "
            f"{lost['party'][0]}. Give all its files again, under their old names, with the new."
        )
    return found["place"].to_numpy().astype(np.int32)


def _named_rows(ids: dict[str, pl.Series]) -> pl.DataFrame:
    return pl.concat(pl.select(party=pl.lit(party), id=own) for party, own in ids.items())


def earlier_links(earlier: Integration, sources: Sources, places: Indexes) -> Earlier:
    known = [name for name in earlier.run.attributes if name in sources.kinds]
    old = sources.cleaned[places]
    gained = any(old[name].count() for name in old.columns if name not in known)
    if gained or digest_of(old.select(known)) != earlier.run.digest:
        raise BloomlinkError(
            "Some rows of the earlier result have changed, or are now read in another way, so its "
            "links no longer hold. Leave out --earlier."
        )
    rows = np.zeros(len(sources.cleaned), np.bool_)
    rows[places] = True
    tree = earlier.tree
    return Earlier(rows, Dendrogram(len(rows), places[tree.left], places[tree.right], tree.height))


def carried_over(labels: Indexes, earlier: Integration, places: Indexes) -> Indexes:
    """The earlier cluster IDs: the lowest where clusters join, and unused ones for new ones."""
    old_ids, first = np.unique(earlier.labels, return_index=True)
    unused = earlier.run.next_cluster
    ids = np.full(labels.max() + 1, unused, np.int32)
    np.minimum.at(ids, labels[places[first]], old_ids)
    new = ids == unused
    ids[new] += np.arange(new.sum(), dtype=np.int32)
    return ids[labels]
