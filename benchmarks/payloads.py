"""`owner attach` and `analyst merge` as whole processes on one core, beside `owner encode`."""

import polars as pl
from measuring import measure, ours
from tables import COST, cost_cells, header, row
from workspace import MILLION, Workspace, opened, parser

_STEPS = {
    "Encoding": "owner encode a.csv --study study.toml --secret secret.key --out a.enc --force",
    "Sealing": "owner attach a.csv --ids a.ids --study study.toml --keep sex,dx,cost,admitted",
    "": "owner encode b.csv --study study.toml --secret secret.key --out b.enc --force",
    "Linking both parties": "linker link a.enc b.enc --study study.toml --out linked",
    "Merging": "analyst merge a.payload --result linked/recipient.result --key analyst.private "
    "--out merged --by sex",
}


def payloads(work: Workspace) -> None:
    """Sealing and merging 1M rows, all in the cohort, beside encoding them."""
    rows = work.rows(MILLION)
    header(f"{rows:,} rows of four kept columns", *COST)
    with work.scratch(rows) as folder:
        table, number = pl.read_csv(folder / "a.csv", infer_schema=False), pl.int_range(pl.len())
        (folder / "a.csv").unlink()  # a link to the households that other benchmarks share
        table.with_columns(
            dx=pl.format("C{}.{}", number % 97, number % 7),
            cost=number * 7_919 % 1_000_003 / 100,
            admitted=(18_000 + number % 2_000).cast(pl.Date),
        ).write_csv(folder / "a.csv")
        for line in (
            "analyst keygen --out analyst.private",
            "owner secret new --out secret.key",
            "owner init a.csv --out study.toml --recipient analyst.public --cohort a --force",
        ):
            measure(ours(line), folder)
        for step, line in _STEPS.items():
            cost = measure(ours(line), folder)
            if step:
                row(step, *cost_cells(cost))


if __name__ == "__main__":
    with opened(parser(__doc__).parse_args()) as workspace:
        payloads(workspace)
