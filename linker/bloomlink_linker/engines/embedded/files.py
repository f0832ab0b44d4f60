"""Linking encoded files with no network."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Bytes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.parties import by_party
from bloomlink_common.formats.result_file import load_result
from bloomlink_common.runtime.engines import Engine, check_engine
from bloomlink_common.runtime.outputs import written
from bloomlink_common.study.schema import Study
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.pipeline import link
from bloomlink_linker.linkage.results import random_cluster_ids, result_path, write_results
from bloomlink_linker.options import Options
from bloomlink_linker.records.uploads import load_uploads
from bloomlink_linker.report import save_report
from bloomlink_linker.summary import Summary


def link_files(files: Sequence[Path], study: Study, out: Path, options: Options) -> Linkage:
    """Write each party's result, and the run that the operator keeps, to the folder `out`."""
    return _link_embedded(by_party(files), study, out, options, 1)


def link_uploads(
    paths: Mapping[str, Path], study: Study, out: Path, options: Options, run: int = 1
) -> Summary:
    """The same on the engine that the options name. Spark keeps the linkage off this machine."""
    if options.engine is Engine.EMBEDDED:
        return _link_embedded(paths, study, out, options, run).summary
    check_engine(options.engine, options.master)
    from bloomlink_linker.engines.spark import link_on_spark

    return link_on_spark(paths, study, out, options, run)


def _link_embedded(
    paths: Mapping[str, Path], study: Study, out: Path, options: Options, run: int
) -> Linkage:
    start = time.perf_counter()
    records, handles = load_uploads(paths, study, out, options.threads)
    linkage = link(replace(records, disposable=True), options).after("read", start)
    publish(linkage, handles, out, run)
    return linkage


def recut_folder(folder: Path, threshold: float | None, out: Path) -> Linkage:
    """Cut the run in `folder` again, and write it to `out` under cluster IDs that are all new."""
    linkage = Linkage.load(folder).recut(threshold)
    paths = [result_path(folder, party.name) for party in linkage.run.parties]
    if missing := [path for path in paths if not path.is_file()]:
        raise BloomlinkError(
            f"{missing[0]} is missing. A recut needs every result that `linker link --study` "
            "wrote: put it back, or link again with --threshold."
        )
    results = [load_result(path) for path in paths]
    rows = np.bincount(linkage.party, minlength=len(paths)).tolist()
    if [len(result.handles) for result in results] != rows:
        raise BloomlinkError(f"The results in {folder} belong to another run. Link again.")
    handles = np.concatenate([result.handles for result in results])
    publish(linkage, handles, out, results[0].run + 1)
    return linkage


def save_for_operator(linkage: Linkage, out: Path) -> None:
    """The dendrogram, the summary and the report. None of them is for the owners."""
    linkage.save(out)
    save_summary(linkage.summary, out)


def save_summary(summary: Summary, out: Path) -> None:
    with written(out / "summary.json") as file:
        file.write(summary.model_dump_json(indent=1).encode())
    save_report(summary, out)


def publish(linkage: Linkage, handles: Bytes, out: Path, run: int) -> None:
    names = [party.name for party in linkage.run.parties]
    write_results(out, names, linkage.party, handles, random_cluster_ids(linkage.labels), run)
    save_for_operator(linkage, out)
