"""The main job, run by an installation other than the tests' own."""

import subprocess
from pathlib import Path

import polars as pl

from tests.commands import command_line
from tests.populations import invent

ROOT = Path(__file__).parents[2]
ROWS = 300


def run(*line, **options):
    done = subprocess.run(
        [*map(str, line)], input="", capture_output=True, text=True, timeout=900, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def ours(command):
    return command_line(command)


def link_with_an_owner_here(folder, owner, linker, invites=None):
    """Party a runs `owner`, and party b the tests' own. Both hold the same rows."""
    rows = next(iter(invent(rows=(ROWS, ROWS))[0].values()))
    for party in "ab":
        rows.write_csv(folder / f"{party}.csv")
    owners = {"a": owner, "b": ours("owner")}

    def step(command, arguments):
        run(*command, *arguments.split(), cwd=folder)

    step(owners["b"], "describe b.csv --out b.profile")
    step(owner, "init a.csv b.profile --out study.toml")
    step(owner, "secret new --out secret.key")
    step(owner, "check a.csv --study study.toml --out disclosure.html")
    for party, command in owners.items():
        step(
            command, f"encode {party}.csv --study study.toml --secret secret.key --out {party}.enc"
        )
    if invites:
        create = "project create job --state state --study study.toml --party a --party b"
        step(linker, f"{create} --invites {invites}")
        for party, command in owners.items():
            step(command, f"submit {party}.enc --invite {invites}/{party}.invite")
    else:
        step(linker, "link a.enc b.enc --study study.toml --out results")
    for party, command in owners.items():
        source = (
            f"--invite {invites}/{party}.invite" if invites else f"--result results/{party}.result"
        )
        step(command, f"fetch {source} --ids {party}.ids --out {party}.clusters.csv")
    a, b = (pl.read_csv(folder / f"{party}.clusters.csv").sort("id")[:, 1] for party in "ab")
    assert (a == b).mean() > 0.95
    assert a.n_unique() > 0.8 * ROWS
