"""10M admissions of 1M patients against 1M people, and the same patients with a row each."""

import polars as pl
from measuring import measure, measure_once, ours
from tables import COST, cost_cells, header, row
from workspace import MILLION, Workspace, opened, parser

from bloomlink.evaluation.person_links import person_links

_ROWS_A_PATIENT = 10
_KEYS = "--study study.toml --secret secret.key --force"


def admissions(work: Workspace) -> None:
    people = work.rows(MILLION)
    with work.scratch() as folder:
        names = ("--names", work.names) if work.names else ()
        synth = f"bloomlink synth --shape admissions --rows {people} --parties 2 --force --out"
        measure_once(ours(synth, folder, *names))
        rows = pl.read_csv(folder / "b.csv", infer_schema=False)
        truth = pl.read_csv(folder / "truth.csv", infer_schema=False)
        more = rows.sample(
            max(_ROWS_A_PATIENT * people - len(rows), 0), with_replacement=True, seed=0
        )
        more = more.with_columns(id=pl.format("again-{}", pl.int_range(pl.len())))
        pl.concat([rows, more]).write_csv(folder / "admissions.csv")
        rows.unique("mrn").write_csv(folder / "patients.csv")
        del rows, more

        header(f"{people:,} patients and {people:,} people", *COST)
        for line in (
            "owner secret new --out secret.key",
            "owner describe admissions.csv --out b.profile",
            "owner init a.csv b.profile --out study.toml",
            f"owner encode a.csv {_KEYS} --out a.enc",
        ):
            cost = measure(ours(line), folder)
            if "describe" in line:
                row("`describe` the admissions", *cost_cells(cost))
        for table in ("patients", "admissions"):
            steps = {
                "`encode`": f"owner encode {table}.csv {_KEYS} --out b.enc",
                "`link`": "linker link a.enc b.enc --study study.toml --out run --force",
                "`fetch`": "owner fetch --result run/b.result --ids b.ids --out b.clusters.csv",
            }
            for step, line in steps.items():
                row(f"{step} the {table}", *cost_cells(measure(ours(line), folder)))
        measure(ours("owner fetch --result run/a.result --ids a.ids --out a.clusters.csv"), folder)
        found = pl.concat(pl.read_csv(folder / f"{party}.clusters.csv") for party in "ab")
        found = found.join(truth, on="id").unique(["party", "entity", "cluster_id"])
        links = person_links(found["cluster_id"], found["entity"], found["party"])
        print(f"\nF1 of the links between people: {links.f1:.3f}")


if __name__ == "__main__":
    with opened(parser(__doc__).parse_args()) as workspace:
        admissions(workspace)
