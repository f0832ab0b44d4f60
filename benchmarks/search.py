"""Time the search against faiss and anonlink, on one core, on CLKs of invented households.

    python benchmarks/search.py scan [--rows 50000] [--avx2]
    python benchmarks/search.py forest [--rows 1000000] [--index ivf:4096 ...]

Times are CPU seconds, with kernels already compiled and filters already in memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from environments import ONE_THREAD, PEERS, peer_python

from bloomlink.rehearsal import REHEARSAL_SECRET, REHEARSAL_STUDY_ID, encode_tables
from bloomlink.synth import Recipe, synthesise
from bloomlink_common.vocabulary import Scheme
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


def write_clks(folder: Path, rows: int, names: Path | None) -> None:
    """Two parties' filters, shuffled together, and their matches: true pairs above the floor."""
    population = synthesise(Recipe(rows=(rows, rows), names=names))
    tables = {name: open_table(frame) for name, frame in population.parties.items()}
    choices = Choices(Scheme.CLK, bits=1024, study_id=REHEARSAL_STUDY_ID)
    study = draft_study(next(iter(tables.values())), choices=choices)
    records = encode_tables(tables, study, REHEARSAL_SECRET)
    order = np.random.default_rng(0).permutation(2 * rows)
    words, party = records.words[order], records.party[order]
    people = population.truth[order].select("entity").with_row_index()
    same = people.filter(pl.Series(party == 0)).join(people.filter(pl.Series(party == 1)), "entity")
    first, second = same.drop("entity").sort(pl.all()).to_numpy().T.astype(np.int32, order="C")
    close = Filters.copy_of(words).dice(first, second) >= FLOOR
    np.save(folder / "words.npy", words)
    np.save(folder / "party.npy", party)
    np.save(folder / "matches.npy", [first[close], second[close]])


def our_scan(folder: Path) -> dict[str, float]:
    """Pairs a second, at each floor. The low one rules out nothing early, like faiss's search."""
    filters, party = Filters.copy_of(np.load(folder / "words.npy")), np.load(folder / "party.npy")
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


def run(command: list[Any], environment: dict[str, str]) -> Any:
    environment = os.environ | ONE_THREAD | environment
    return json.loads(subprocess.check_output(list(map(str, command)), env=environment))


def compare_scans(folder: Path, environment: dict[str, str]) -> None:
    ours = run([sys.executable, __file__, "ours", "--folder", folder], environment)
    faiss = run([peer_python("faiss"), PEERS / "faiss_search.py", "scan", folder], environment)
    anonlink = run([peer_python("anonlink"), PEERS / "anonlink_scan.py", folder, FLOOR], {})
    print("| Exact scan, 1,024 bits | Peer, M pairs/s | Bloomlink | Ratio |\n|---|---|---|---|")
    for name, peer, rate in (
        (f"{NEIGHBOURS} nearest, faiss IndexBinaryFlat", faiss["rate"], ours["nearest"]),
        (f"Dice ≥ {FLOOR}, anonlink", anonlink["rate"], ours["floor"]),
    ):
        print(f"| {name} | {peer / 1e6:,.0f} | {rate / 1e6:,.0f} | {rate / peer:.1f} |")


def compare_forests(folder: Path, indexes: list[str]) -> None:
    ours, two = our_forest(folder, threads=1), our_forest(folder, threads=2)
    print("| Search | CPU seconds | Recall | Ratio |\n|---|---|---|---|")
    print(f"| Bloomlink, {ours['trees']} trees | {ours['seconds']:.1f} | {ours['recall']:.4f} | |")
    for index in indexes:
        script = PEERS / "faiss_search.py"
        [peer] = run([peer_python("faiss"), script, "tune", folder, RECALL, index], {})
        ratio = f"{peer['seconds'] / ours['seconds']:.1f}" if peer["recall"] >= RECALL else "short"
        name = f"faiss {peer['name']}, effort {peer['effort']}"
        print(f"| {name} | {peer['seconds']:.1f} | {peer['recall']:.4f} | {ratio} |", flush=True)
    print(f"\nTwo threads are {ours['wall'] / two['wall']:.2f} times as fast as one.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("task", choices=["scan", "forest", "ours"], metavar="scan|forest")
    parser.add_argument("--rows", type=int, help="in each of the two parties")
    parser.add_argument("--names", type=Path, help="a folder of frequency tables")
    parser.add_argument("--avx2", action="store_true", help="keep faiss and us from AVX-512")
    parser.add_argument("--index", action="append", help=f"by default {', '.join(INDEXES)}")
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    chosen = parser.parse_args()
    if chosen.task == "ours":  # Numba reads its CPU at import, so the scan has its own process
        print(json.dumps(our_scan(chosen.folder)))
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if chosen.task == "scan":
            write_clks(folder, chosen.rows or 50_000, chosen.names)
            compare_scans(folder, AVX2 if chosen.avx2 else {})
        else:
            write_clks(folder, chosen.rows or 1_000_000, chosen.names)
            compare_forests(folder, chosen.index or INDEXES)


if __name__ == "__main__":
    main()
