"""Recognising the files of a run's folder, so that a new run replaces only those of an old one."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import RELEASE, RESULT
from bloomlink_common.runtime.outputs import Output
from bloomlink_linker.linkage import outcome
from bloomlink_linker.linkage.release import HANDLES_FILE
from bloomlink_linker.report.page import REPORT_FILE, SUMMARY_FILE

REPORT = Output("a linkage's report", rb"(?s)\s*<!doctype html>.*<title>Linkage report</title>")
_ARRAYS = Output("a linkage's arrays", rb"(?s)PK\x03\x04.{26}(format|confidence)\.npy")
_OF_THE_RUN = {
    REPORT_FILE: REPORT,
    SUMMARY_FILE: Output("a linkage's summary", rb'(?s)\{\n "format": \d+,.*\n "clusters": \d'),
    outcome.RUN_FILE: Output("a linkage's run", rb'\{"format":\d+,"threshold":[^,]+,"run":'),
    outcome.DENDROGRAM_FILE: _ARRAYS,
    outcome.ROWS_FILE: _ARRAYS,
    outcome.COMPARED_FILE: _ARRAYS,
    HANDLES_FILE: _ARRAYS,
}
_OF_A_PARTY = {
    ".result": Output(
        "a result", b"|".join(re.escape(kind.signature) for kind in (RESULT, RELEASE))
    ),
    ".clusters.csv": Output("a result", rb"row,cluster_id\n1,[0-9a-f]{32}\n"),
    ".csv": Output("an earlier run's clusters", rb'id,cluster_id\n("([^"]|"")*"|[^,]*),\d+\n'),
}


def run_file_names(readers: Iterable[str]) -> list[str]:
    return [*(f"{reader}.result" for reader in readers), *_OF_THE_RUN]


def check_run_folder(
    out: Path, parties: Iterable[str], ending: str, *, force: bool, inputs: Sequence[object] = ()
) -> None:
    """Refuse to write a run, with a file of this ending for each party, over any other file."""
    if out.exists() and not out.is_dir():
        raise BloomlinkError(f"{out} is a file. Name a folder for --out.")
    kind = _OF_A_PARTY[ending]
    if ending == ".csv" and not any(
        (out / name).exists() for name in (outcome.RUN_FILE, outcome.INTEGRATION_FILE)
    ):
        kind = Output(kind.noun)  # with no run beside it, id,cluster_id may be someone's labels
    kind.check(*(out / f"{party}{ending}" for party in parties), force=force, inputs=inputs)
    for name, kind in _OF_THE_RUN.items():
        kind.check(out / name, force=force, inputs=inputs)
