"""From CSV files to cluster IDs: beside the peers, on two threads, and at ten times the size."""

import polars as pl
from encoding import encoding_cost
from environments import PEERS, peer_python
from nicknames import NickNamer
from runs import LINK, Run, link_households, plain_run
from tables import COST, cost_cells, header, ratio_cells, row
from workspace import MILLION, Workspace


def million(work: Workspace) -> None:
    """1M x 1M, beside Splink on the plaintext."""
    known = [(name, nick) for name, nicks in NickNamer().nickname_lookup.items() for nick in nicks]
    nicknames = work.folder / "nicknames.csv"
    pl.DataFrame(known, ["name", "nickname"], orient="row").write_csv(nicknames)
    splink = [peer_python("splink"), PEERS / "splink_link.py", "out", nicknames]
    _beside(work, work.rows(MILLION), {"Splink": splink})


def hundred_thousand(work: Workspace) -> None:
    """100,000 x 100,000, beside clkhash, blocklib and anonlink."""
    anonlink = [peer_python("anonlink"), PEERS / "anonlink_link.py", "out"]
    peers = {f"anonlink, {set_up} set-up": [*anonlink, set_up] for set_up in ("fast", "accurate")}
    _beside(work, work.rows(100_000), peers)


def threads(work: Workspace) -> None:
    """1M x 1M on two cores, beside one."""
    rows = work.rows(MILLION)
    two = link_households(work, rows, LINK, cores=2)
    _compare(_size(rows), {"Two threads": two, "One thread": plain_run(work, rows)})


def ten_million(work: Workspace) -> None:
    """10M x 10M beside 1M x 1M, and `owner encode` of 10M rows."""
    base, rows = work.rows(MILLION), 10 * work.rows(MILLION)
    runs = {_size(base): plain_run(work, base), _size(rows): link_households(work, rows, LINK)}
    _compare("Bloomlink", runs)
    with work.scratch(rows) as folder:
        row(f"`owner encode`, {rows:,} rows", *cost_cells(encoding_cost(folder, "anchored")), "")


def _beside(work: Workspace, rows: int, peers: dict[str, list[object]]) -> None:
    runs = {name: link_households(work, rows, peer) for name, peer in peers.items()}
    _compare(_size(rows), {"Bloomlink": plain_run(work, rows), **runs})


def _compare(title: str, runs: dict[str, Run]) -> None:
    header(title, *COST, "F1")
    for name, run in runs.items():
        row(name, *run.cells())
    (base_name, base), *others = runs.items()
    for name, run in others:
        ratios = ratio_cells(run.cost, base.cost)
        row(f"{name} against {base_name}", *ratios, f"{run.f1() - base.f1():+.4f}")


def _size(rows: int) -> str:
    return f"{rows:,} x {rows:,}"
