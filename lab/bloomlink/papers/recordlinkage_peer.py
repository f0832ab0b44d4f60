"""Link two CSV files with the recordlinkage package, and print the links and the CPU time.

This is a script for another Python, since recordlinkage needs an older pandas than the extras do.
Usage: python -I recordlinkage_peer.py A.csv B.csv full|blocked
"""

import json
import sys
import time


def main(first: str, second: str, index: str) -> None:
    import pandas
    import recordlinkage

    a, b = (pandas.read_csv(path, dtype=str) for path in (first, second))
    start = time.process_time()
    indexer, compare = recordlinkage.Index(), recordlinkage.Compare()
    if index == "full":
        indexer.full()
    else:
        indexer.sortedneighbourhood("last_name", window=9)
    for column in ("first_name", "last_name", "dob"):
        compare.string(column, column, method="levenshtein", threshold=0.7)
    links = recordlinkage.ECMClassifier().fit_predict(compare.compute(indexer.index(a, b), a, b))
    pairs = [(int(left), len(a) + int(right)) for left, right in links]
    print(json.dumps({"seconds": time.process_time() - start, "links": pairs}))


if __name__ == "__main__":
    main(*sys.argv[1:])
