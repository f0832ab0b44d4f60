"""10,000 rows added to a standing project of 1M x 1M, beside a fresh run through the same server.

Both are real commands, timed by the wall clock from `owner submit` until both parties have their
CSV: all rows after the fresh run, and the rows that changed (`fetch --since`) after the addition.
The fresh run is a one-off project, so it stores nothing for later. Encoding is timed apart. The
server rests before each, as it does between real changes, and so has a job process ready.
"""

import json
import subprocess
import sys
import time
from contextlib import chdir
from datetime import datetime
from pathlib import Path
from statistics import median

import polars as pl
from service import measured, run
from tables import header, row
from workspace import MILLION, Workspace, opened, parser

from bloomlink.evaluation import pairwise
from bloomlink_linker.service.launch import running_linker

KEYS = "--secret secret.key --study"
FETCH = "owner fetch --invite {0}/?.invite --ids {0}/?.ids --out {0}/?.csv"


def timed(*lines: str) -> float:
    time.sleep(4)
    return measured(*lines)[0]


def start(name: str, tables: str, options: str = "") -> tuple[float, float]:
    """Seconds to encode a project's first files, and to link them."""
    roster = f"--party a --party b --invites {name} {options}"
    run(f"linker project create {name} --state state --study {name}.toml {roster}")
    encoding = timed(f"owner encode {tables} {KEYS} {name}.toml --out {name}/?.enc")
    linking = timed(f"owner submit {name}/?.enc --invite {name}/?.invite", FETCH.format(name))
    for party in "ab":
        Path(name, f"{party}.enc").unlink()
    return encoding, linking


def add(rows: pl.DataFrame, last_run: int) -> tuple[float, float, float]:
    """Seconds to encode party a's new rows, to link them, and to fetch every row afterwards."""
    rows.write_csv("new.csv")
    out = "--ids standing/a.ids --out new.enc --force"
    return (
        timed(f"owner update new.csv {KEYS} standing.toml {out}"),
        timed(
            "owner submit new.enc --invite standing/a.invite",
            f"{FETCH.format('standing')} --since {last_run}",
        ),
        timed(FETCH.format("standing")),
    )


def job_seconds() -> list[float]:
    """How long each linkage took, from the audit log."""
    log = subprocess.check_output(
        [sys.executable, "-m", "bloomlink_linker", "audit", "--state", "state"]
    )
    entries = [json.loads(line) for line in log.splitlines()]
    started, done = (
        [datetime.fromisoformat(entry["time"]) for entry in entries if entry["event"] == event]
        for event in ("linkage_started", "linkage_done")
    )
    return [(end - start).total_seconds() for start, end in zip(started, done, strict=True)]


def agreement() -> float:
    fresh, standing = (pl.read_csv(f"{name}/?.csv") for name in ("fresh", "standing"))
    both = fresh.join(standing, on="id")
    assert len(both) == len(fresh) == len(standing)
    return pairwise(*(column.rank("dense").to_numpy() for column in both.drop("id"))).f1


def standing(work: Workspace, scheme: str = "anchored", approximate: bool = False) -> None:
    """10,000 rows added to a standing project of 1M x 1M, beside a fresh run."""
    rows = work.rows(MILLION)
    added = rows // 100
    later = added * (max(work.repeats, 3) + 1)  # the first change warms the compile cache
    with work.scratch(rows) as folder, chdir(folder):
        run(f"owner init a.csv --scheme {scheme} --standing --out standing.toml")
        study = Path("standing.toml").read_text()
        Path("fresh.toml").write_text(study.replace("standing = true", "standing = false"))
        run("owner secret new --out secret.key")
        whole = pl.read_csv("a.csv", infer_schema=False)
        whole.head(-later).write_csv("a.first.csv")
        Path("b.first.csv").symlink_to("b.csv")
        with running_linker(Path("state")):
            first = start("standing", "?.first.csv", "--approximate" * approximate)
            parts = whole.tail(later).iter_slices(added)
            changes = [add(part, number) for number, part in enumerate(parts, 1)][1:]
            fresh = start("fresh", "?.csv")
            jobs = job_seconds()
        f1 = agreement()
    encoding, linking, fetching = map(median, zip(*changes, strict=True))
    title = f"{rows:,} x {rows:,}, {scheme}, wall seconds"
    header(title, "Encoding", "Submit to fetched", "Of the fresh run", "With encoding")
    for name, (before, after) in {
        "A fresh one-off run": fresh,
        "The standing project's first run": first,
        f"{added:,} rows more (median)": (encoding, linking),
    }.items():
        shares = f"{after / fresh[1]:.1%}", f"{(before + after) / sum(fresh):.1%}"
        row(name, f"{before:.2f}", f"{after:.2f}", *shares)
    print(f"\nFetching all rows of a finished run takes {fetching:.2f} s.")
    change, everything = median(jobs[2:-1]), jobs[-1]
    print(f"The linker's job alone: {change:.2f} s against {everything:.2f} s for the fresh run.")
    print(f"Pairwise F1 against the fresh run is {f1:.5f}.")


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--scheme", default="anchored")
    options.add_argument("--approximate", action="store_true", help="as for `project create`")
    chosen = options.parse_args()
    with opened(chosen) as workspace:
        standing(workspace, chosen.scheme, chosen.approximate)
