"""Holdings in a run's folder. A file that has not changed is a hard link to the last run's."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_linker.engines.standing.slots import GONE, Chunk, Holdings, Ledger

FORMAT = 1
ERASURES = "emptied.npy"

_LEDGER = "standing.json"
_SETTLED = "settled.npy"
_VARIANTS = "variants.npy"
_REWRITTEN = ("party", "tags", "recent_slots", "recent", "edges", "cells")


def load_ledger(folder: Path) -> Ledger:
    try:
        facts = json.loads((folder / _LEDGER).read_bytes())
        if facts.pop("format") == FORMAT:
            return Ledger(**facts)
    except (ValueError, LookupError, TypeError):
        pass
    raise _damaged(folder / _LEDGER)


def load(folder: Path) -> Holdings:
    """Nothing done to the holdings reaches the files."""
    held = Holdings(load_ledger(folder), settled=_mapped(folder / _SETTLED))
    for name in _REWRITTEN:
        setattr(held, name, _mapped(folder / f"{name}.npy"))
    if (folder / _VARIANTS).exists():  # release 0.1.0 had none
        held.variants = _mapped(folder / _VARIANTS)
    start = 0
    while start < len(held.party) or not held.chunks:
        held.chunks.append(Chunk(start, *map(_mapped, _chunk_paths(folder, start))))
        start = held.chunks[-1].stop
    return held


def save(held: Holdings, folder: Path, last: Path | None = None) -> None:
    """With `last`, the folder that the holdings were loaded from, share all its other files."""
    stored = len(_mapped(last / "party.npy")) if last else 0
    newest = _newest_chunk(held, stored) if last else held.chunks[0]
    assert newest.marks is not None
    if len(newest.words) or not last:
        words_path, marks_path = _chunk_paths(folder, newest.start)
        _write(words_path, newest.words)
        _write(marks_path, newest.marks)
    for name in _REWRITTEN:
        _write(folder / f"{name}.npy", getattr(held, name))
    _write(folder / _VARIANTS, held.variants)
    held.ledger.rows = held.rows().tolist()
    with written(folder / _LEDGER) as file:
        file.write(json.dumps({"format": FORMAT, **asdict(held.ledger)}).encode())
    if not last:
        _write(folder / _SETTLED, held.settled)
        return
    if len(held.emptied):
        _write(folder / ERASURES, held.emptied)
    absorbed = [chunk.start for chunk in held.chunks if chunk.start >= newest.start]
    dropped = {path.name for start in absorbed for path in _chunk_paths(last, start)}
    for path in last.iterdir():
        if path.name not in dropped and not (folder / path.name).exists():
            os.link(path, folder / path.name)


def erase(folder: Path) -> None:
    """Overwrite what shared files hold of emptied slots, once `folder` is the latest run.

    The list goes last, so an erasure that is cut short happens again.
    """
    if not (folder / ERASURES).exists():
        return
    slots = _mapped(folder / ERASURES)
    _zero(folder / _SETTLED, slots)
    for path in (*folder.glob("words-*.npy"), *folder.glob("marks-*.npy")):
        _zero(path, slots - int(path.stem.partition("-")[2]))
    (folder / ERASURES).unlink()


def _newest_chunk(held: Holdings, stored: int) -> Chunk:
    """The new slots, with each chunk before them that is not twice as long. So chunks stay few."""
    start = stored
    for chunk in reversed(held.chunks[1:]):
        if chunk.stop == start and len(chunk.words) < 2 * (len(held.party) - start):
            start = chunk.start
    slots = np.arange(start, len(held.party))
    first, *later = (
        chunk.marks for chunk in held.chunks if chunk.start >= start or not chunk.start
    )
    assert first is not None
    marks = np.concatenate([first[:0], *(marks for marks in later if marks is not None)])
    words, gone = held.words(slots), held.party[start:] == GONE
    words[gone], marks[gone] = 0, 0
    return Chunk(start, words, marks)


def _chunk_paths(folder: Path, start: int) -> tuple[Path, Path]:
    return folder / f"words-{start}.npy", folder / f"marks-{start}.npy"


def _mapped(path: Path) -> Any:
    try:
        return np.asarray(np.load(path, mmap_mode="c"))
    except (ValueError, EOFError):
        raise _damaged(path) from None


def _write(path: Path, array: NDArray[Any]) -> None:
    with written(path) as file:
        # Not np.save, which hides the cause of a failed write.
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        file.write(array.reshape(-1).view(np.uint8).data)


def _zero(path: Path, rows: NDArray[np.int64]) -> None:
    array = np.load(path, mmap_mode="r+")
    rows = rows[(rows >= 0) & (rows < len(array))]
    if len(rows) and array.size:
        array[rows] = np.zeros((), array.dtype)
        array.flush()


def _damaged(path: Path) -> BloomlinkError:
    return BloomlinkError(
        f"The project's {path.name} is damaged, or comes from a newer release. "
        "Upgrade Bloomlink, or restore a backup."
    )
