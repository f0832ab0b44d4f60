"""The Mi paper's comparison with FEBRL, with the recordlinkage package in its place."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from bloomlink.papers.mi_data import Labelled
from bloomlink_common.arrays import Indexes
from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.clustering import components

_SCRIPT = Path(__file__).with_name("recordlinkage_peer.py")


def check_peer(python: Path) -> None:
    _run(python, "-c", "import recordlinkage")


def peer_clusters(python: Path, data: Labelled, index: str) -> tuple[Indexes, float]:
    """The connected components of the peer's links, and its CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        found = json.loads(_run(python, _SCRIPT, *data.write(Path(folder)), index))
    left, right = np.array(found["links"], np.int32).reshape(-1, 2).T
    return components(len(data.entities), left, right), found["seconds"]


def _run(python: Path, *arguments: str | Path) -> bytes:
    done = subprocess.run([python.absolute(), "-I", *arguments], capture_output=True, check=False)
    if done.returncode:
        raise BloomlinkError(
            f"{python} could not run recordlinkage. Install recordlinkage 0.16 in that "
            "environment, or leave out --recordlinkage."
        )
    return done.stdout
