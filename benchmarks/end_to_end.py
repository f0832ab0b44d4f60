"""From CSV files to cluster IDs: beside the peers, on two threads, and at ten times the size."""

import shlex
from functools import cache

import polars as pl
from environments import PEERS, peer_python
from measuring import ours
from nicknames import NickNamer
from runs import LINK, Run, link_households, plain_run
from tables import COST, header, ratio_cells, row
from workspace import MILLION, Workspace

_PROTOCOL = (
    "owner describe b.csv --out b.profile --force",
    "owner init a.csv b.profile --out study.toml --force",
    "owner secret new --out secret.key --force",
    "owner encode a.csv --study study.toml --secret secret.key --out a.enc --force",
    "owner encode b.csv --study study.toml --secret secret.key --out b.enc --force",
    "linker link a.enc b.enc --study study.toml --out out --force",
    "owner fetch --result out/a.result --ids a.ids --out out/a.csv --force",
    "owner fetch --result out/b.result --ids b.ids --out out/b.csv --force",
)


def million(work: Workspace) -> None:
    """1M x 1M by `bloomlink link`, beside Splink on the plaintext."""
    rows = work.rows(MILLION)
    _compare(_size(rows), {"Bloomlink": plain_run(work, rows), "Splink": _splink(work, rows)})


def protocol(work: Workspace) -> None:
    """The same by the owners' and the linker's own commands, one after another."""
    script = " && ".join(shlex.join(map(str, ours(line))) for line in _PROTOCOL)
    _beside_splink(work, "The separate commands", ["/bin/sh", "-c", script])


def clk(work: Workspace) -> None:
    """The same by `bloomlink link --scheme clk`."""
    _beside_splink(work, "`--scheme clk`", [*LINK, "--scheme", "clk"])


def integrate(work: Workspace) -> None:
    """The same by `bloomlink integrate`, which also sees the plaintext."""
    _beside_splink(work, "`bloomlink integrate`", ours("bloomlink integrate --out out"))


def hundred_thousand(work: Workspace) -> None:
    """100,000 x 100,000, beside clkhash, blocklib and anonlink."""
    anonlink = [peer_python("anonlink"), PEERS / "anonlink_link.py", "out"]
    peers = {f"anonlink, {set_up} set-up": [*anonlink, set_up] for set_up in ("fast", "accurate")}
    rows = work.rows(100_000)
    runs = {name: link_households(work, rows, peer) for name, peer in peers.items()}
    _compare(_size(rows), {"Bloomlink": plain_run(work, rows), **runs})


def threads(work: Workspace) -> None:
    """1M x 1M on two cores, beside one."""
    rows = work.rows(MILLION)
    two = link_households(work, rows, LINK, cores=2)
    _compare(_size(rows), {"Two threads": two, "One thread": plain_run(work, rows)})


def ten_million(work: Workspace) -> None:
    """10M x 10M beside 1M x 1M."""
    base, rows = work.rows(MILLION), 10 * work.rows(MILLION)
    runs = {_size(base): plain_run(work, base), _size(rows): link_households(work, rows, LINK)}
    _compare("Bloomlink", runs)


@cache
def _splink(work: Workspace, rows: int) -> Run:
    known = [(name, nick) for name, nicks in NickNamer().nickname_lookup.items() for nick in nicks]
    nicknames = work.folder / "nicknames.csv"
    pl.DataFrame(known, ["name", "nickname"], orient="row").write_csv(nicknames)
    program = [peer_python("splink"), PEERS / "splink_link.py", "out", nicknames]
    return link_households(work, rows, program)


def _beside_splink(work: Workspace, name: str, program: list[object]) -> None:
    rows = work.rows(MILLION)
    _compare(
        _size(rows), {name: link_households(work, rows, program), "Splink": _splink(work, rows)}
    )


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
