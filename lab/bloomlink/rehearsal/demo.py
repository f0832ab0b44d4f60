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


def run_demo(folder: Path, rows: int) -> Pairwise:
    """Work in `folder`, and print each command as its user would type it."""
    print(f"Inventing three parties of {rows:,} rows, with typos, movers, twins and gaps.")
    write_population(Recipe(rows=(rows,) * len(_PARTIES)), folder)
    _run(folder, "owner describe b.csv --out b.profile")
    _run(folder, "owner describe c.csv --out c.profile")
    _run(folder, "owner init a.csv b.profile c.profile --out study.toml")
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
        for party in _PARTIES:
            own = f"--invite {party}.invite --ids {party}.ids"
            _run(folder, f"owner fetch {own} --out {party}.clusters.csv")
    return _score(folder)


def _run(folder: Path, line: str) -> None:
    print(f"\n$ {line}", flush=True)
    command, *arguments = line.split()
    program = [sys.executable, "-P", "-m", f"bloomlink_{command}", *arguments]
    if subprocess.run(program, cwd=folder, check=False).returncode:
        raise BloomlinkError("The demo stopped at the command above.")


def _score(folder: Path) -> Pairwise:
    fetched = {
        party: pl.read_csv(folder / f"{party}.clusters.csv", infer_schema=False)
        for party in _PARTIES
    }
    entities = read_truth(folder / "truth.csv").entities({p: f["id"] for p, f in fetched.items()})
    return pairwise(pl.concat(fetched.values())["cluster_id"], entities)
