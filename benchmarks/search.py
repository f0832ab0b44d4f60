"""Time the search against faiss and anonlink, on one core, on CLKs of invented households.

    python benchmarks/search.py scan
    python benchmarks/search.py forest [--index ivf:4096 ...]

Times are CPU seconds, with kernels already compiled and filters already in memory.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from environments import PEERS, peer_python
from measuring import measure
from tables import header, row
from workspace import MILLION, Workspace, opened, parser

from bloomlink.rehearsal.protocol import REHEARSAL_SECRET, REHEARSAL_STUDY_ID, encode_tables
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_linker.options import Options
from bloomlink_linker.search import Plan, Scan, candidates, pairs
from bloomlink_linker.search.exact import scan_queries
from bloomlink_linker.search.filters import Filters
from bloomlink_owner.drafting import Choices, draft_study
from bloomlink_owner.reading import open_table

FLOOR = 0.8
LOW_FLOOR = 0.5
RECALL = 0.99
NEIGHBOURS = 5
INDEXES = ["flat", "ivf:1024", "ivf:4096", "hnsw:16", "multihash:16", "multihash:24"]
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+bmi,+bmi2,+fma,+popcnt",
    "FAISS_SIMD_LEVEL": "AVX2",
}


def write_clks(folder: Path, rows: int) -> None:
    """Two parties' filters, shuffled together, and their matches: true pairs above the floor."""
    tables = {name: open_table(folder / f"{name}.csv") for name in "ab"}
    choices = Choices(Scheme.CLK, bits=1024, study_id=REHEARSAL_STUDY_ID)
    study = draft_study(next(iter(tables.values())), choices=choices)
    records = encode_tables(tables, study, REHEARSAL_SECRET)
    order = np.random.default_rng(0).permutation(2 * rows)
    words, party = records.words[order], records.party[order]
    people = pl.read_csv(folder / "truth.csv")[order].select("entity").with_row_index()
    same = people.filter(pl.Series(party == 0)).join(people.filter(pl.Series(party == 1)), "entity")
    first, second = same.drop("entity").sort(pl.all()).to_numpy().T.astype(np.int32, order="C")
    close = Filters.of(words).dice(first, second) >= FLOOR
    np.save(folder / "words.npy", words)
    np.save(folder / "party.npy", party)
    np.save(folder / "matches.npy", [first[close], second[close]])


def our_scan(folder: Path) -> dict[str, float]:
    """Pairs a second, at each floor. The low one rules out nothing early, like faiss's search."""
    filters, party = Filters.of(np.load(folder / "words.npy")), np.load(folder / "party.npy")
    targets, queries = (filters.present[party[filters.present] == one] for one in (0, 1))
    scan_queries(filters, queries[:1], targets, FLOOR, NEIGHBOURS)
    rates = {}
    for name, floor in (("floor", FLOOR), ("nearest", LOW_FLOOR)):
        start = time.process_time()
        scan_queries(filters, queries, targets, floor, NEIGHBOURS)
        rates[name] = len(queries) * len(targets) / (time.process_time() - start)
    return rates


def our_forest(folder: Path, threads: int) -> dict[str, float]:
    words, party = np.load(folder / "words.npy"), np.load(folder / "party.npy")
    matches = np.sort(pairs.pack(*np.load(folder / "matches.npy")))

    def wanted(_left: Any, _right: Any, left: Any, right: Any) -> Any:
        return pairs.among(pairs.pack(left, right), matches)

    plan, options = Plan(scans=(Scan(slice(None), FLOOR),)), Options(recall=RECALL, threads=threads)
    candidates(words[:100_000], party[:100_000], plan, options, wanted)
    cpu, wall = time.process_time(), time.perf_counter()
    found = candidates(words, party, plan, options, wanted)
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    recall = pairs.among(matches, pairs.pack(found.left, found.right)).mean()
    return {"seconds": cpu, "wall": wall, "recall": recall, "trees": found.trees}


def scan(work: Workspace) -> None:
    """The exact scan beside faiss and anonlink, with all of this CPU's vectors and with AVX2."""
    rows = work.rows(50_000)
    with work.scratch(rows) as folder:
        write_clks(folder, rows)
        header("Exact scan, 1,024 bits", "Peer, M pairs/s", "Bloomlink", "Ratio")
        faiss = [peer_python("faiss"), PEERS / "faiss_search.py", "scan", folder]
        anonlink = [peer_python("anonlink"), PEERS / "anonlink_scan.py", folder, FLOOR]
        nearest = f"{NEIGHBOURS} nearest, faiss IndexBinaryFlat"
        ours = [sys.executable, __file__, "ours", "--work", folder]
        native, narrow = measure(ours).json(), measure(ours, environment=AVX2).json()
        for name, peer, environment, rate in (
            (nearest, faiss, {}, native["nearest"]),
            (f"{nearest}, both with AVX2 alone", faiss, AVX2, narrow["nearest"]),
            (f"Dice ≥ {FLOOR}, anonlink", anonlink, {}, native["floor"]),
        ):
            theirs = measure(peer, environment=environment).json()["rate"]
            row(name, f"{theirs / 1e6:,.0f}", f"{rate / 1e6:,.0f}", f"{rate / theirs:.1f}x")


def forest(work: Workspace, indexes: list[str] = INDEXES) -> None:
    """Search at 99% recall among 1M x 1M, beside faiss's binary indexes, build included."""
    rows = work.rows(MILLION)
    with work.scratch(rows) as folder:
        write_clks(folder, rows)
        ours, two = our_forest(folder, threads=1), our_forest(folder, threads=2)
        header(f"Search, {rows:,} x {rows:,}", "CPU s", "Recall", "Ratio")
        seconds = ours["seconds"]
        row(f"Bloomlink, {ours['trees']} trees", f"{seconds:.1f}", f"{ours['recall']:.4f}", "")
        faiss = [peer_python("faiss"), PEERS / "faiss_search.py", "tune", folder, RECALL]
        for index in indexes:
            [peer] = measure([*faiss, index]).json()
            ratio = f"{peer['seconds'] / seconds:.1f}x" if peer["recall"] >= RECALL else "short"
            name = f"faiss {peer['name']}, effort {peer['effort']}"
            row(name, f"{peer['seconds']:.1f}", f"{peer['recall']:.4f}", ratio)
    print(f"\nTwo threads search {ours['wall'] / two['wall']:.2f} times as fast as one.")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("task", choices=["scan", "forest", "ours"], metavar="scan|forest")
    options.add_argument("--index", action="append", help=f"by default {', '.join(INDEXES)}")
    chosen = options.parse_args()
    if chosen.task == "ours":  # Numba reads its CPU at import, so the scan has its own process
        print(json.dumps(our_scan(chosen.work)))
        return
    with opened(chosen) as work:
        if chosen.task == "scan":
            scan(work)
        else:
            forest(work, chosen.index or INDEXES)


if __name__ == "__main__":
    main()
