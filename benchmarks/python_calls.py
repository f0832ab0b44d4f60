"""Time each call of the Python API on the households in this folder. Prints JSON for sweep.py."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

import polars as pl
from measuring import ours

import bloomlink
from bloomlink_linker.service.launch import running_linker

SECONDS: dict[str, tuple[float, float]] = {}


def timed(call: Callable[..., Any], *arguments: object, **options: object) -> Any:
    cpu, wall = time.process_time(), time.perf_counter()
    result = call(*arguments, **options)
    SECONDS[f"{call.__qualname__}()"] = time.process_time() - cpu, time.perf_counter() - wall
    return result


def in_one_place(parties: dict[str, pl.DataFrame], truth: pl.DataFrame) -> None:
    linked = timed(bloomlink.link, parties)
    timed(linked.recut, 0.9)
    timed(linked.report, truth)
    timed(bloomlink.evaluate, linked, truth)
    timed(bloomlink.integrate, parties)


def as_owners(parties: dict[str, pl.DataFrame]) -> None:
    profile = timed(bloomlink.describe, parties["b"])
    timed(bloomlink.draft, parties["a"], [profile], out="study.toml")
    timed(bloomlink.new_secret, "secret.key")
    with running_linker(Path("state")):
        create = "linker project create p --state state --study study.toml --invites ."
        subprocess.run(ours(f"{create} --party a --party b"), check=True)
        for party, frame in parties.items():
            timed(bloomlink.encode, frame, "study.toml", "secret.key", f"{party}.enc")
            timed(bloomlink.submit, f"{party}.enc", f"{party}.invite")
        for party, frame in parties.items():  # the last counts, and does not wait for the linker
            timed(bloomlink.fetch, frame, f"{party}.ids", invite=f"{party}.invite", timeout=3_600)


if __name__ == "__main__":
    frames = {party: pl.read_csv(f"{party}.csv", infer_schema=False) for party in "ab"}
    in_one_place(frames, pl.read_csv("truth.csv"))
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder, chdir(folder):
        as_owners(frames)
    print(json.dumps(SECONDS))
