"""anonlink's exact scan of FOLDER's two parties. Prints JSON for benchmarks/search.py."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from anonlink.similarities import dice_coefficient_accelerated
from bitarray import bitarray


def main(folder: Path, floor: float) -> None:
    words, party = np.load(folder / "words.npy"), np.load(folder / "party.npy")
    parties = [[bitarray(buffer=row.tobytes()) for row in words[party == one]] for one in (0, 1)]
    start = time.process_time()
    dice_coefficient_accelerated(parties, floor)
    seconds = time.process_time() - start
    print(json.dumps({"rate": len(parties[0]) * len(parties[1]) / seconds}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
