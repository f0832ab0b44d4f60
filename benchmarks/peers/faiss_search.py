"""faiss's binary indexes on FOLDER's two parties. Prints JSON for benchmarks/search.py.

The first party is indexed and the second queries it. Each index is built in full, and its effort
is raised until it reaches the recall. That tuning is free: only the last setting's time counts.
Queries are timed on a sample and scaled to the whole party.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np

NEIGHBOURS = 5
QUERIES = 2_000
Built = tuple[Any, Callable[[int], None], list[int]]
"""An index, a function that sets its effort, and the efforts to try."""


def flat(rows: np.ndarray) -> Built:
    index = faiss.IndexBinaryFlat(8 * rows.shape[1])
    index.add(rows)
    return index, lambda _effort: None, [0]


def ivf(rows: np.ndarray, lists: int) -> Built:
    index = faiss.index_binary_factory(8 * rows.shape[1], f"BIVF{lists}")
    index.cp.niter, index.cp.min_points_per_centroid = 5, 1
    index.train(rows[: 24 * lists])  # the defaults train for far longer, to little gain
    index.add(rows)
    return index, lambda effort: setattr(index, "nprobe", effort), ladder(1, lists)


def hnsw(rows: np.ndarray, links: int) -> Built:
    index = faiss.IndexBinaryHNSW(8 * rows.shape[1], links)
    index.add(rows)
    return index, lambda effort: setattr(index.hnsw, "efSearch", effort), ladder(8, 2048)


def multihash(rows: np.ndarray, bits: int) -> Built:
    index = faiss.IndexBinaryMultiHash(8 * rows.shape[1], 8 * rows.shape[1] // bits, bits)
    index.add(rows)
    return index, lambda effort: setattr(index, "nflip", effort), [0, 1]


def ladder(low: int, high: int) -> list[int]:
    return sorted({round(low * 1.2**step) for step in range(60) if low * 1.2**step <= high})


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def tuned(folder: Path, target: float, names: list[str]) -> Iterator[dict[str, Any]]:
    indexed, queries, party = load(folder)
    place = np.where(party, np.cumsum(party), np.cumsum(1 - party)) - 1
    mine, theirs = place[np.load(folder / "matches.npy")]
    mine, theirs = mine[:: max(1, len(mine) // QUERIES)], theirs[:: max(1, len(mine) // QUERIES)]
    for name in names:
        kind, *size = name.split(":")
        build = {"flat": flat, "ivf": ivf, "hnsw": hnsw, "multihash": multihash}[kind]
        (index, set_effort, efforts), building = timed(build, indexed, *map(int, size))
        for effort in efforts:
            set_effort(effort)
            recall = (index.search(queries[theirs], NEIGHBOURS)[1] == mine[:, None]).any(1).mean()
            if recall >= target:
                break
        sample = queries[:QUERIES]
        searching = timed(index.search, sample, NEIGHBOURS)[1] * len(queries) / len(sample)
        yield {"name": name, "effort": effort, "recall": recall, "seconds": building + searching}
        del index, set_effort


def load(folder: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, party = np.load(folder / "words.npy").view(np.uint8), np.load(folder / "party.npy")
    return rows[party == 0], rows[party == 1], party.astype(np.int64)


def scan(folder: Path) -> dict[str, float]:
    indexed, queries, _party = load(folder)
    seconds = timed(flat(indexed)[0].search, queries, NEIGHBOURS)[1]
    return {"rate": len(indexed) * len(queries) / seconds}


if __name__ == "__main__":
    faiss.omp_set_num_threads(1)
    task, folder, *rest = sys.argv[1:]
    if task == "scan":
        print(json.dumps(scan(Path(folder))))
    else:
        print(json.dumps(list(tuned(Path(folder), float(rest[0]), rest[1:]))))
