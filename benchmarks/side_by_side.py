"""Bloomlink and its peers on the same invented households, printed as Markdown. Linux only.

    python benchmarks/side_by_side.py [CASE...] [--work DIR] [--scale 0.05]

Unless a case says otherwise, each program is a whole process in its own environment, pinned to one
core, with a warm compile cache. Cases that are named together share their runs. With none, all run.
"""

import sys
import time

from awkward import awkward
from encoding import encoding
from end_to_end import clk, hundred_thousand, integrate, million, protocol, ten_million, threads
from measuring import Failed
from search import forest, scan
from service import service
from sources import sources
from start_up import start_up
from sweep import sweep
from workspace import opened, parser

_PEERS = million, protocol, clk, integrate, hundred_thousand, encoding, scan, forest
_ALONE = sources, threads, service, awkward, start_up, sweep, ten_million
CASES = {case.__name__.replace("_", "-"): case for case in (*_PEERS, *_ALONE)}


def main() -> None:
    listing = "\n".join(f"  {name:18}{case.__doc__}" for name, case in CASES.items())
    options = parser(f"{__doc__}\ncases:\n{listing}")
    options.add_argument("cases", nargs="*", metavar="CASE")
    chosen = options.parse_args()
    if unknown := set(chosen.cases) - set(CASES):
        options.error(f"There is no case {min(unknown)}. Choose from {', '.join(CASES)}.")
    failed = []
    with opened(chosen) as work:
        for name in chosen.cases or CASES:
            start = time.perf_counter()
            try:
                CASES[name](work)
            except Failed as failure:  # the other cases are still worth their time
                print(failure, file=sys.stderr)
                failed.append(name)
            print(f"[{name} took {time.perf_counter() - start:.0f} s]", file=sys.stderr)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
