"""Adding records to an earlier result."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
import pydantic

from bloomlink.integration.paper_method import Earlier
from bloomlink.integration.settings import Settings
from bloomlink.integration.sources import Sources
from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.clustering import Dendrogram
from bloomlink_linker.linkage.cluster_files import Clustered, digest_of


class Facts(pydantic.BaseModel, frozen=True):
    """What a stored run holds under `plaintext`."""

    settings: Settings
    """With every choice filled in."""
    attributes: list[str]
    keys: list[str]
    """The blocking keys of the learned distance."""
    compared: int
    digest: str
    """For the paper's method, of all the cleaned rows: its links hold only while those do."""
    next_cluster: int
    """No cluster of the run, or of those before it, has had this ID or a higher one."""

    @classmethod
    def of(cls, result: Clustered) -> "Facts":
        try:
            return cls.model_validate(result.linkage.run.plaintext)
        except pydantic.ValidationError:
            raise BloomlinkError("--earlier takes a folder of `bloomlink integrate`.") from None


def inherited(settings: Settings, earlier: Clustered) -> Settings:
    if settings != Settings(threads=settings.threads):
        raise BloomlinkError(
            "An earlier result fixes the distance, the algorithm and the threshold. "
            "Leave out those options, or leave out --earlier."
        )
    cut = earlier.linkage.threshold
    return replace(Facts.of(earlier).settings, threshold=cut, threads=settings.threads)


def places_of(earlier: Clustered, sources: Sources) -> Indexes:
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


def _named_rows(ids: Mapping[str, pl.Series]) -> pl.DataFrame:
    return pl.concat(pl.select(party=pl.lit(party), id=own) for party, own in ids.items())


def earlier_links(earlier: Clustered, sources: Sources, places: Indexes) -> Earlier:
    known = [name for name in Facts.of(earlier).attributes if name in sources.kinds]
    old = sources.cleaned.frame(places)
    gained = any(old[name].count() for name in old.columns if name not in known)
    if gained or digest_of(old.select(known)) != Facts.of(earlier).digest:
        raise BloomlinkError(
            "Some rows of the earlier result have changed, or are now read in another way, so its "
            "links no longer hold. Leave out --earlier."
        )
    rows = np.zeros(len(sources.cleaned), np.bool_)
    rows[places] = True
    tree = earlier.linkage.dendrogram
    return Earlier(rows, Dendrogram(len(rows), places[tree.left], places[tree.right], tree.height))


def carried_over(labels: Indexes, earlier: Clustered, places: Indexes) -> tuple[Indexes, int]:
    """The earlier cluster IDs: the lowest where clusters join, and unused ones for new ones.

    Also gives the first ID that the earlier runs never used.
    """
    old_ids, first = np.unique(earlier.labels, return_index=True)
    unused = max(Facts.of(earlier).next_cluster, int(old_ids[-1]) + 1)
    ids = np.full(labels.max() + 1, unused, np.int32)
    np.minimum.at(ids, labels[places[first]], old_ids)
    new = ids == unused
    ids[new] += np.arange(new.sum(), dtype=np.int32)
    return ids[labels], unused
