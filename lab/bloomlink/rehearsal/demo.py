"""The main job on invented people, through the real commands and a real linker."""

import subprocess
import sys
from pathlib import Path

import polars as pl

from bloomlink.evaluation import Pairwise, pairwise, read_truth
from bloomlink.synth import Recipe
from bloomlink.synth.population import write_population
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.service.launch import running_linker

_PARTIES = "abc"
_KEPT = "ward,visit"
_WARDS = ("east", "north", "south")


def run_demo(folder: Path, rows: int) -> Pairwise:
    """Work in `folder`, and print each command as its user would type it."""
    print(f"Inventing three parties of {rows:,} rows, with typos, movers, twins and gaps.")
    write_population(Recipe(rows=(rows,) * len(_PARTIES)), folder)
    _add_study_columns(folder)
    _run(folder, "analyst keygen --out analyst.private")
    _run(folder, "owner describe b.csv --out b.profile")
    _run(folder, "owner describe c.csv --out c.profile")
    _run(folder, "owner init a.csv b.profile c.profile --out study.toml --recipient analyst.public")
    _run(folder, "owner secret new --out secret.key")
    print("\n$ linker serve --state state")
    with running_linker(folder / "state"):
        roster = " ".join(f"--party {party}" for party in _PARTIES)
        _run(
            folder,
            f"linker project create demo --state state --study study.toml {roster} --invites .",
        )
        for party in _PARTIES:
            secret = "--study study.toml --secret secret.key"
            _run(folder, f"owner encode {party}.csv {secret} --out {party}.enc")
            _run(folder, f"owner submit {party}.enc --invite {party}.invite")
            own = f"--ids {party}.ids --study study.toml"
            _run(folder, f"owner attach {party}.csv {own} --keep {_KEPT} --out {party}.payload")
        payloads = " ".join(f"{party}.payload" for party in _PARTIES)
        own = "--invite recipient.invite --key analyst.private"
        _run(folder, f"analyst merge {payloads} {own} --out merged --by ward")
    return _score(folder)


def _run(folder: Path, line: str) -> None:
    print(f"\n$ {line}", flush=True)
    command, *arguments = line.split()
    program = [sys.executable, "-P", "-m", f"bloomlink_{command}", *arguments]
    if subprocess.run(program, cwd=folder, check=False).returncode:
        raise BloomlinkError("The demo stopped at the command above.")


def _add_study_columns(folder: Path) -> None:
    """Something for the analyst to study. The visit's number also lets us score its tables."""
    for party in _PARTIES:
        rows = pl.read_csv(path := folder / f"{party}.csv", infer_schema=False)
        ward = pl.Series(_WARDS).sample(len(rows), with_replacement=True, seed=0)
        rows.with_columns(ward=ward, visit=pl.int_range(pl.len())).write_csv(path)


def _score(folder: Path) -> Pairwise:
    merged = [
        pl.read_csv(folder / "merged" / f"{party}.csv", infer_schema=False).sort(
            pl.col("visit").cast(int)
        )
        for party in _PARTIES
    ]
    ids = {p: pl.read_csv(folder / f"{p}.csv", infer_schema=False)["id"] for p in _PARTIES}
    entities = read_truth(folder / "truth.csv").entities(ids)
    return pairwise(pl.concat(table["person_id"] for table in merged), entities)
