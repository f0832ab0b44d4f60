"""clkhash's 1,024-bit CLKs of a file of US households.

Usage: clkhash_encode.py FILE. Prints JSON: its rows a CPU second, start-up and output left out.
"""

import csv
import json
import sys
import time
from pathlib import Path

from bitarray import bitarray
from clkhash.clk import generate_clks
from clkhash.comparators import NgramComparison
from clkhash.field_formats import (
    BitsPerFeatureStrategy,
    FieldHashingProperties,
    Ignore,
    StringSpec,
)
from clkhash.schema import Schema

BITS = 1024
COLUMNS = ("first_name", "last_name", "dob", "sex", "street", "zip")
DENSE = (100, 80, 160, 20, 50, 40)
SPARSE = (70, 50, 100, 20, 35, 20)
"""Bits for each column. What tells relatives apart weighs most."""
SECRET = "a benchmark's secret"


def schema(weights: tuple[int, ...]) -> Schema:
    def hashing(column: str) -> FieldHashingProperties:
        digits = column in ("dob", "sex", "zip")
        tokens = NgramComparison(1, positional=True) if digits else NgramComparison(2)
        return FieldHashingProperties(
            tokens, BitsPerFeatureStrategy(weights[COLUMNS.index(column)])
        )

    return Schema([Ignore("id"), *(StringSpec(name, hashing(name)) for name in COLUMNS)], BITS)


def encode(path: Path, weights: tuple[int, ...]) -> tuple[list[str], list[bitarray]]:
    """Each row's ID and filter."""
    with path.open(newline="") as file:
        rows = [
            (row["id"], *(row[column].lower().replace("-", "") for column in COLUMNS))
            for row in csv.DictReader(file)
        ]
    filters = generate_clks(rows, schema(weights), SECRET, validate=False, max_workers=1)
    return [row[0] for row in rows], filters


if __name__ == "__main__":
    start = time.process_time()
    ids, _ = encode(Path(sys.argv[1]), SPARSE)
    print(json.dumps({"rate": len(ids) / (time.process_time() - start)}))
