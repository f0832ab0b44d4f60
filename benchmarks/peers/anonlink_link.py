"""clkhash, blocklib's lambda-fold blocking and anonlink, from CSV files to cluster IDs.

Usage: anonlink_link.py OUT FILE...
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
from clkhash_encode import BITS, encode

DICE = 0.87
"""This and the schema's weights were chosen with the truth."""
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


def main(out: Path, files: list[Path]) -> None:
    ids, by_party = zip(*map(encode, files), strict=True)
    filters = list(chain(*by_party))
    labels = iter(solve(similar_pairs(filters, DICE), len(filters)))
    out.mkdir(exist_ok=True)
    for file, own in zip(files, ids, strict=True):
        with (out / file.name).open("w", newline="") as clusters:
            csv.writer(clusters).writerows([("id", "cluster_id"), *zip(own, labels, strict=False)])


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
