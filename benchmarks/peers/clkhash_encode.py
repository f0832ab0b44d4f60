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
WEIGHTS = {"first_name": 200, "last_name": 100, "dob": 300, "sex": 20, "street": 40, "zip": 30}
"""Bits for each column. What tells relatives apart weighs most."""
SECRET = "a benchmark's secret"


def schema() -> Schema:
    def hashing(column: str) -> FieldHashingProperties:
        digits = column in ("dob", "sex", "zip")
        tokens = NgramComparison(1, positional=True) if digits else NgramComparison(2)
        return FieldHashingProperties(tokens, BitsPerFeatureStrategy(WEIGHTS[column]))

    return Schema([Ignore("id"), *(StringSpec(name, hashing(name)) for name in WEIGHTS)], BITS)


def encode(path: Path) -> tuple[list[str], list[bitarray]]:
    """Each row's ID and filter."""
    with path.open(newline="") as file:
        rows = [
            (row["id"], *(row[column].lower().replace("-", "") for column in WEIGHTS))
            for row in csv.DictReader(file)
        ]
    filters = generate_clks(rows, schema(), SECRET, validate=False, max_workers=1)
    return [row[0] for row in rows], filters


if __name__ == "__main__":
    start = time.process_time()
    ids, _ = encode(Path(sys.argv[1]))
    print(json.dumps({"rate": len(ids) / (time.process_time() - start)}))
