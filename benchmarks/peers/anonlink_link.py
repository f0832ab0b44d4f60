"""clkhash, blocklib's lambda-fold blocking and anonlink, from CSV files to cluster IDs.

Usage: anonlink_link.py OUT fast|accurate FILE...
The files are pooled, so that duplicates within a party are found too. That also spares blocklib's
`generate_blocks`, whose time grows with the square of the number of blocks.
"""

import csv
import sys
from array import array
from itertools import chain
from pathlib import Path

import numpy as np
from anonlink.similarities import dice_coefficient_accelerated
from anonlink.solving import probabilistic_greedy_solve
from bitarray import bitarray
from blocklib import generate_candidate_blocks
from clkhash.serialization import serialize_bitarray
from clkhash_encode import BITS, DENSE, SPARSE, encode

SET_UPS = {"fast": (DENSE, 0.8), "accurate": (SPARSE, 0.8)}
"""Weights and a Dice threshold, chosen with the truth. Sparse filters make larger blocks."""
BLOCKING = {
    "type": "lambda-fold",
    "version": 1,
    "config": {
        "blocking-features": [0],
        "Lambda": 10,
        "K": 12,
        "bf-len": BITS,
        "num-hash-funcs": 1,
        "random_state": 0,
        "input-clks": True,
    },
}


def similar_pairs(filters: list[bitarray], floor: float) -> dict[tuple[int, int], float]:
    blocks = generate_candidate_blocks(list(map(serialize_bitarray, filters)), BLOCKING).blocks
    found = {}
    for rows in blocks.values():
        block = [filters[row] for row in rows]
        scores, sides = dice_coefficient_accelerated([block, block], floor)
        left, right = map(np.asarray, sides)
        for pair in np.flatnonzero(left < right).tolist():
            found[rows[left[pair]], rows[right[pair]]] = scores[pair]
    return found


def solve(pairs: dict[tuple[int, int], float], count: int) -> list[int]:
    """A cluster ID for each row."""
    ranked = sorted(pairs, key=pairs.get, reverse=True)
    one_set = array("I", [0]) * len(ranked)
    rows = tuple(array("I", (pair[side] for pair in ranked)) for side in (0, 1))
    candidates = array("d", map(pairs.get, ranked)), (one_set, one_set), rows
    labels = list(range(count))
    for group in probabilistic_greedy_solve(candidates, merge_threshold=0.5, deduplicated=False):
        for _, row in group:
            labels[row] = group[0][1]
    return labels


def main(out: Path, set_up: str, files: list[Path]) -> None:
    weights, dice = SET_UPS[set_up]
    ids, by_party = zip(*(encode(file, weights) for file in files), strict=True)
    filters = list(chain(*by_party))
    labels = iter(solve(similar_pairs(filters, dice), len(filters)))
    out.mkdir(exist_ok=True)
    for file, own in zip(files, ids, strict=True):
        with (out / file.name).open("w", newline="") as clusters:
            csv.writer(clusters).writerows([("id", "cluster_id"), *zip(own, labels, strict=False)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], list(map(Path, sys.argv[3:])))
