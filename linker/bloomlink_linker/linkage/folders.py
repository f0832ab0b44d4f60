"""A run's folder: the stored linkage, its report, and the files for the parties or the analyst."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from bloomlink_common.arrays import Bytes
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import RECIPIENT
from bloomlink_common.formats.result_file import load_result
from bloomlink_linker.linkage import results
from bloomlink_linker.linkage.outcome import Linkage
from bloomlink_linker.linkage.release import HANDLES_FILE, Uploaded, save_release
from bloomlink_linker.linkage.run_files import check_run_folder
from bloomlink_linker.report import save_report


def deliver(linkage: Linkage, uploaded: Uploaded, out: Path) -> None:
    """Write the operator's run, and a result for the study's recipient or else for each party."""
    if not uploaded.study.recipient:
        return publish(linkage, uploaded.handles, out, uploaded.run)
    save_release(linkage, uploaded, results.random_cluster_ids(linkage.labels), out)
    uploaded.save(out)
    linkage.save(out)
    return save_report(linkage.summary, out)


def publish(linkage: Linkage, handles: Bytes | None, out: Path, run: int = 1) -> None:
    """Write random cluster IDs for each party, by handle or else by row, and the operator's run."""
    names, ids = linkage.run.names, results.random_cluster_ids(linkage.labels)
    if handles is None:
        results.write_results_by_row(out, names, linkage.party, ids)
    else:
        results.write_results(out, names, linkage.party, handles, ids, run, linkage.summary.caution)
    (out / HANDLES_FILE).unlink(missing_ok=True)  # an earlier run's, which a recut would follow
    linkage.save(out)
    save_report(linkage.summary, out)


def recut_folder(
    folder: Path, threshold: float | None, out: Path, run: int | None = None, *, force: bool = False
) -> Linkage:
    """Cut the run in `folder` again, and write it to `out` under cluster IDs that are all new.

    Its number is `run`, or else the next.
    """
    linkage = Linkage.load(folder)
    names = linkage.run.names
    paths = [results.result_path(folder, name) for name in names]
    if linkage.ids_digest or linkage.compared or linkage.run.plaintext:
        from bloomlink_linker.linkage.cluster_files import Clustered  # Polars loads slowly

        check_run_folder(out, names, ".csv", force=force)
        clustered = Clustered.read(linkage, folder).recut(threshold)
        clustered.save(out)
        return clustered.linkage
    linkage = linkage.recut(threshold)
    if (folder / HANDLES_FILE).is_file():
        uploaded = Uploaded.load(folder, len(linkage.party))
        check_run_folder(out, [RECIPIENT], ".result", force=force)
        deliver(linkage, replace(uploaded, run=run or uploaded.run + 1), out)
        return linkage
    if missing := [path for path in paths if not path.is_file()]:
        if all(results.by_row_path(folder, name).is_file() for name in names):
            check_run_folder(out, names, ".clusters.csv", force=force)
            publish(linkage, None, out)
            return linkage
        raise BloomlinkError(
            f"{missing[0]} is missing. A recut needs every result that `linker link --study` "
            "wrote: put it back, or link again with --threshold."
        )
    found = [load_result(path) for path in paths]
    if [len(each.handles) for each in found] != np.bincount(linkage.party).tolist():
        raise BloomlinkError(f"The results in {folder} belong to another run. Link again.")
    check_run_folder(out, names, ".result", force=force)
    handles = np.concatenate([each.handles for each in found])
    publish(linkage, handles, out, run or found[0].run + 1)
    return linkage
