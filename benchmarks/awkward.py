"""Households made awkward, beside the same rows as they were."""

from collections.abc import Callable

import polars as pl
from runs import LINK, PARTIES, Run, link_in, plain_run
from tables import COST, cost_cells, header, row
from workspace import MILLION, Workspace

Change = Callable[[pl.DataFrame], pl.DataFrame]
"""Takes every row, with its party and entity, and marks those that it affects as `touched`."""

_TOUCHED = pl.col("touched")
_PLACE = pl.int_range(pl.len()).over("party")  # the rows come shuffled


def _overwritten(rows: pl.DataFrame, touched: pl.Expr, **values: object) -> pl.DataFrame:
    return rows.with_columns(touched=touched).with_columns(
        pl.when(_TOUCHED).then(pl.lit(value)).otherwise(column).alias(column)
        for column, value in values.items()
    )


def _identical(rows: pl.DataFrame) -> pl.DataFrame:
    model = rows.drop_nulls().drop("id", "party").row(0, named=True)
    return _overwritten(rows, len(rows) // 80 > _PLACE, **model)


def _placeholders(rows: pl.DataFrame) -> pl.DataFrame:
    return _overwritten(rows, _PLACE % 20 == 0, dob="1900-01-01")


def _one_address(rows: pl.DataFrame) -> pl.DataFrame:
    residents = rows["entity"].unique(maintain_order=True).head(len(rows) // 1_000)
    touched = pl.col("entity").is_in(residents.implode())
    return _overwritten(rows, touched, street="1 Campus Dr", zip="94305")


def _tiny_party(rows: pl.DataFrame) -> pl.DataFrame:
    """The tiny party comes first, so the study is drafted from it."""
    tiny = pl.col("party") == "a"
    return rows.filter(~tiny | (_PLACE < 500)).with_columns(touched=tiny.any().over("entity"))


def _many_parties(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(party=pl.format("{}{}", "party", _PLACE % 16), touched=False)


_CHANGES: dict[str, Change] = {
    "2.5% of rows identical": _identical,
    "5% placeholder birth dates": _placeholders,
    "A person for each 1,000 rows at one address": _one_address,
    "500 rows against the other party": _tiny_party,
    "32 parties": _many_parties,
}


def awkward(work: Workspace) -> None:
    """1M x 1M with 50,000 identical rows, placeholders, a crowded address, or odd parties."""
    size = work.rows(MILLION)
    data, plain = work.households(size), plain_run(work, size)
    rows = pl.read_csv(data / PARTIES[0], infer_schema=False)
    rows = rows.vstack(pl.read_csv(data / PARTIES[1], infer_schema=False))
    rows = rows.join(pl.read_csv(data / "truth.csv"), on="id", maintain_order="left")
    titles = "Time for each row", "F1, other rows (before)", "F1, affected rows (before)"
    header(f"Awkward data, from {size:,} x {size:,}", *COST, *titles)
    row("As generated", *cost_cells(plain.cost), "1.00x", f"{plain.f1():.4f}", "")
    for name, change in _CHANGES.items():
        changed = change(rows)
        run = _link(work, changed)
        time = (run.cost.cpu / len(changed)) / (plain.cost.cpu / len(rows))
        groups = (changed.filter(which)["id"] for which in (~_TOUCHED, _TOUCHED))
        scores = (f"{run.f1(ids):.4f} ({plain.f1(ids):.4f})" if len(ids) else "" for ids in groups)
        row(name, *cost_cells(run.cost), f"{time:.2f}x", *scores)


def _link(work: Workspace, rows: pl.DataFrame) -> Run:
    with work.scratch() as folder:
        rows.select("party", "id", "entity").write_csv(folder / "truth.csv")
        files = []
        for (party,), own in rows.group_by("party", maintain_order=True):
            files.append(f"{party}.csv")
            own.drop("party", "entity", "touched").write_csv(folder / files[-1])
        return link_in(folder, LINK, files, work.repeats)
