"""`owner encode` as a whole process on one core, under each scheme, beside clkhash."""

from pathlib import Path

from environments import PEERS, peer_python
from measuring import Cost, measure, ours
from tables import COST, cost_cells, header, row
from workspace import MILLION, Workspace, opened, parser

from bloomlink_common.study.vocabulary import Scheme

_PEER_ROWS = 100_000
"""clkhash's time for a row does not depend on the size, and its start-up is left out."""


def encoding_cost(folder: Path, scheme: str) -> Cost:
    """Of the folder's a.csv."""
    measure(ours("owner secret new --out secret.key --force"), folder)
    measure(ours(f"owner init a.csv --scheme {scheme} --out study.toml --force"), folder)
    line = "owner encode a.csv --study study.toml --secret secret.key --out a.enc --force"
    return measure(ours(line), folder)


def encoding(work: Workspace) -> None:
    """Encoding 1M rows under each scheme, beside clkhash."""
    rows, sample = work.rows(MILLION), work.households(work.rows(_PEER_ROWS)) / "a.csv"
    peer = measure([peer_python("anonlink"), PEERS / "clkhash_encode.py", sample]).json()["rate"]
    header(f"Encoding {rows:,} rows", *COST, "Rows a second", "Times clkhash")
    row(f"clkhash, on {work.rows(_PEER_ROWS):,} rows", "", "", "", f"{peer:,.0f}", "")
    with work.scratch(rows) as folder:
        for scheme in Scheme:
            cost = encoding_cost(folder, scheme)
            rate = rows / cost.cpu
            row(scheme, *cost_cells(cost), f"{rate:,.0f}", f"{rate / peer:.1f}x")


if __name__ == "__main__":
    with opened(parser(__doc__).parse_args()) as workspace:
        encoding(workspace)
