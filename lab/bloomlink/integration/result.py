"""The outcome of an integration. It holds no value, and can be stored and cut again."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import polars as pl
import pydantic

from bloomlink.evaluation.compared import COMPARED_FILE
from bloomlink.evaluation.truth import read_columns
from bloomlink.integration.paper_method import reach
from bloomlink.integration.settings import Algorithm, Settings
from bloomlink.integration.sources import digest_of
from bloomlink.rehearsal.cluster_files import write_cluster_files
from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_linker.clustering import Dendrogram

_RUN_FILE = "integration.json"
_LINKS_FILE = "links.npz"


class Run(pydantic.BaseModel, frozen=True):
    format: Literal[1] = 1
    settings: Settings
    """With every choice filled in."""
    rows: dict[str, int]
    attributes: list[str]
    keys: list[str]
    """The blocking keys of the learned distance."""
    compared: int
    digest: str
    """Of all the cleaned rows, to tell whether they change before more are added."""
    next_cluster: int
    """No cluster has ever had this ID or a higher one."""


@dataclass(frozen=True)
class Integration:
    ids: dict[str, pl.Series]
    labels: Indexes
    """The cluster ID of each row, one party after another."""
    tree: Dendrogram
    """Its heights are probabilities or negated distances. IDS and TPA keep just any links."""
    run: Run
    threshold: float

    @property
    def summary(self) -> dict[str, Any]:
        sizes = np.bincount(self.labels)
        settings = self.run.model_dump(mode="json", exclude_none=True)["settings"]
        method = {"distance": "learned", "keys": self.run.keys}
        return {
            "format": 1,
            "rows": len(self.labels),
            "parties": self.run.rows,
            "clusters": int(np.count_nonzero(sizes)),
            "largest_cluster": int(sizes.max()),
            "attributes": self.run.attributes,
            **(method if self.run.settings.learned else settings),
            "threshold": self.threshold,
            "pairs_compared": self.run.compared,
        }

    def dendrogram(self) -> Dendrogram:
        algorithm = self.run.settings.algorithm
        if algorithm and not algorithm.keeps_dendrogram:
            raise BloomlinkError(
                f"{algorithm.upper()} keeps no dendrogram. Integrate again with "
                "--algorithm pcd or --algorithm bia, or with no options."
            )
        return self.tree

    def recut(self, threshold: float) -> Self:
        """The clusters at another threshold, with no comparisons."""
        tree, settings = self.dendrogram(), self.run.settings
        asked = replace(settings, threshold=threshold)
        if settings.algorithm is Algorithm.PCD and threshold > reach(settings):
            raise BloomlinkError(
                f"PCD built this dendrogram up to {reach(settings):g}. "
                "Cut at that or lower, or integrate again with --algorithm bia."
            )
        labels = tree.cut(height_of(asked))
        run = self.run.model_copy(update={"next_cluster": int(labels.max()) + 1})
        return replace(self, labels=labels, run=run, threshold=threshold)

    def save(self, folder: Path, extra: dict[str, Any] | None = None) -> None:
        """Write the parties' clusters, the summary with `extra` in it, and what `load` needs."""
        with written(folder / _RUN_FILE) as file:
            digest = _digest(self.ids, self.labels, self.tree)
            stored = _Stored(run=self.run, threshold=self.threshold, digest=digest)
            file.write(stored.model_dump_json().encode())
            write_cluster_files(folder, self.ids, self.labels, self.summary | (extra or {}))
            self.tree.save(folder / _LINKS_FILE)
        # `bloomlink evaluate` would take the pairs of a rehearsal in this folder for this run's.
        (folder / COMPARED_FILE).unlink(missing_ok=True)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / _RUN_FILE).is_file():
            raise BloomlinkError(
                f"{folder} holds no integration. Name a folder that `bloomlink integrate` wrote."
            )
        damaged = BloomlinkError(
            f"The files in {folder} were changed, or come from a newer release. "
            "Upgrade Bloomlink, or integrate again."
        )
        try:
            stored = _Stored.model_validate_json((folder / _RUN_FILE).read_bytes())
        except pydantic.ValidationError:
            raise damaged from None
        tree, rows = Dendrogram.load(folder / _LINKS_FILE), stored.run.rows
        frames = {name: read_columns(folder / f"{name}.csv", ("id", "cluster_id")) for name in rows}
        ids = {name: frame["id"] for name, frame in frames.items()}
        clusters = pl.concat(frames.values())["cluster_id"].cast(pl.Int32, strict=False)
        labels = clusters.fill_null(-1).to_numpy()
        if _digest(ids, labels, tree) != stored.digest:
            raise damaged
        return cls(ids, labels, tree, stored.run, stored.threshold)


class _Stored(pydantic.BaseModel):
    run: Run
    threshold: float
    digest: str


def _digest(ids: dict[str, pl.Series], labels: Indexes, tree: Dendrogram) -> str:
    """A stored link names rows by position, so it is void once a file is sorted or edited."""
    rows = pl.DataFrame({"id": pl.concat(ids.values()), "cluster": labels})
    return digest_of(rows, pl.DataFrame({"left": tree.left, "right": tree.right}))


def height_of(settings: Settings) -> float:
    """Where the threshold cuts the dendrogram."""
    assert settings.threshold is not None
    return settings.threshold if settings.learned else -settings.threshold
