"""Linking, integrating and scoring, for someone who holds every party's rows."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from copy import copy
from pathlib import Path
from typing import Any, Self

import polars as pl

from bloomlink.api import arguments
from bloomlink.api.arguments import Parties, Reading
from bloomlink.evaluation import Truth
from bloomlink.evaluation.measures import Measures, measure
from bloomlink.evaluation.pairs import numbered
from bloomlink.evaluation.results import Result
from bloomlink.evaluation.true_score import with_truth
from bloomlink.evaluation.truth import COLUMNS, GROUP
from bloomlink.integration.settings import Settings
from bloomlink.rehearsal.protocol import rehearse
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import File
from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.linkage.cluster_files import Clustered
from bloomlink_linker.options import Method, Options, Search
from bloomlink_linker.report import render
from bloomlink_linker.summary import Summary
from bloomlink_owner.drafting import Choices
from bloomlink_owner.reading import Table
from bloomlink_owner.secret import Secret
from bloomlink_owner.steps.arguments import Data, Frame, as_settings, as_study, clusters_like


class Clusters(Mapping[str, Frame]):
    """Each party's id and cluster_id, in its rows' order and in its own kind of frame."""

    def __init__(self, given: dict[str, Data], tables: dict[str, Table], run: Clustered) -> None:
        self._given, self._tables = given, tables
        self._take(run)

    def _take(self, run: Clustered) -> None:
        self._run, self.summary = run, run.linkage.summary
        self._frames = {
            name: clusters_like(self._given[name], self._tables[name], frame)
            for name, frame in run.frames().items()
        }

    def __getitem__(self, party: str) -> Frame:
        return self._frames[party]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __repr__(self) -> str:
        labels = pl.Series(self._run.labels)
        return f"<{len(labels):,} rows of {', '.join(self)} in {labels.n_unique():,} clusters>"

    def recut(self, threshold: float) -> Self:
        """The clusters at another cut, on the report's scale, with no new search."""
        other = copy(self)
        other._take(self._run.recut(threshold))
        return other

    def report(self, truth: "Frame | File | None" = None) -> str:
        """The operator's report, as one HTML page. With the truth, it has the true curves."""
        if truth is None:
            return render(self.summary)
        return render(with_truth(self._run.linkage, _truth(truth).entities(self._run.ids)))


class Linked(Clusters):
    """The clusters of `link`, with the study of its run."""

    study: Study


def link(
    parties: Parties,
    *,
    scheme: str = Scheme.ANCHORED,
    threshold: float | None = None,
    no_duplicates: Collection[str] = (),
    search: str = Search.FOREST,
    linkage: str = Method.AVERAGE,
    study: Study | File | None = None,
    secret: File | None = None,
    threads: int | None = None,
    read: Reading = None,
) -> Linked:
    """Rehearse the whole protocol, as `bloomlink link` does."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise BloomlinkError("Give a threshold from 0 to 1.")
    given = arguments.named(parties)
    tables = arguments.opened(given, read)
    options = as_settings(
        Options, search=search, method=linkage, threshold=threshold, threads=threads
    )
    done = rehearse(
        tables,
        as_settings(Choices, scheme=scheme),
        options,
        study=None if study is None else as_study(study),
        secret=None if secret is None else Secret.load(Path(secret)),
        no_duplicates=frozenset(
            [no_duplicates] if isinstance(no_duplicates, str) else no_duplicates
        ),
    )
    _warn(done.linkage.summary, *done.cautions)
    ids = {name: table.ids() for name, table in tables.items()}
    linked = Linked(given, tables, Clustered(done.linkage, ids, done.linkage.labels))
    linked.study = done.study
    return linked


def integrate(
    parties: Parties, settings: Settings | None = None, *, read: Reading = None, **options: Any
) -> Clusters:
    """Link in the clear, as `bloomlink integrate` does. `Settings` lists the `options`."""
    from bloomlink.integration import pipeline

    settings = as_settings(Settings, **vars(settings or Settings()) | options)
    given = arguments.named(parties)
    tables = arguments.opened(given, read)
    clusters = Clusters(given, tables, pipeline.integrate(tables, settings))
    _warn(clusters.summary)
    return clusters


def _warn(summary: Summary, *more: str) -> None:
    for warning in filter(None, (*more, *summary.warnings, summary.caution)):
        warnings.warn(warning, stacklevel=3)


def evaluate(clusters: Parties, truth: "Frame | File") -> Measures:
    """Score a result, or any frames or files of id and cluster_id, against party, id and entity."""
    result = Result.of(clusters._run) if isinstance(clusters, Clusters) else _result(clusters)
    return measure(result, _truth(truth))


def _truth(truth: "Frame | File") -> Truth:
    return Truth(arguments.as_text(truth, COLUMNS, "The truth", (GROUP,)))


def _result(clusters: Parties) -> Result:
    frames = {
        name.removesuffix(".clusters"): arguments.as_text(
            data, ("id", "cluster_id"), f"Party {name}"
        )
        for name, data in arguments.named(clusters).items()
    }
    labels = numbered(pl.concat(frames.values())["cluster_id"])
    return Result({name: frame["id"] for name, frame in frames.items()}, labels)
