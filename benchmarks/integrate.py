"""`bloomlink integrate` beside Splink: on 1M x 1M households, and on the Mi paper's largest case.

python benchmarks/integrate.py [--scale 0.1] [--names ../shared/names]
"""

from pathlib import Path

import end_to_end
import polars as pl
import tables
import workspace
from environments import PEERS, peer_python
from measuring import measure, ours

from bloomlink.evaluation import cluster_types, pairwise
from bloomlink.papers.mi_data import REAL_ROWS, Labelled, health_records


def written_labels(data: Labelled, out: Path) -> pl.Series:
    return pl.concat(
        frame.join(pl.read_csv(out / f"{party}.csv"), on="id", maintain_order="left")["cluster_id"]
        for party, frame in data.parties.items()
    )


def quality(labels: pl.Series, data: Labelled) -> tuple[str, str, str]:
    types, score = cluster_types(labels, data.entities), pairwise(labels, data.entities)
    return f"{types.accuracy:.2%}", f"{types.completeness:.2%}", f"{score.f1:.4f}"


def main() -> None:
    with workspace.opened(workspace.parser(__doc__).parse_args()) as work, work.scratch() as folder:
        end_to_end.integrate(work)
        data = health_records(work.rows(REAL_ROWS), work.names)
        files = data.write(folder)
        splink = [peer_python("splink"), PEERS / "splink_integrate.py", "out"]
        commands = {
            "`bloomlink integrate`": ours("bloomlink integrate --out out", *files),
            "Splink": [*splink, "rows", *files],
            "Splink, equal rows collapsed first": [*splink, "distinct", *files],
        }
        rows = f"{len(data.entities):,} rows"
        tables.header(rows, "Accuracy", "Completeness", "F1", *tables.COST, "CPU, times ours")
        base = None
        for name, command in commands.items():
            runs = [measure(command, folder) for _ in range(work.repeats)]
            cost = sorted(runs, key=lambda run: run.cpu)[len(runs) // 2]
            base = base or cost
            scores = quality(written_labels(data, folder / "out"), data)
            tables.row(name, *scores, *tables.cost_cells(cost), tables.ratio_cells(cost, base)[0])
    exact = pl.concat(data.parties.values()).select(pl.struct(pl.exclude("id")).rank("dense"))
    tables.row("Exact matching", *quality(exact.to_series(), data), *[""] * 4)


if __name__ == "__main__":
    main()
