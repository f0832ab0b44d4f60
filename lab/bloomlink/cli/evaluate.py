"""`bloomlink evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.runtime.commandline import AsJson, Force

app = typer.Typer()


@app.command()
def evaluate(
    results: Annotated[
        list[Path],
        typer.Argument(
            help="The folder that `link` or `integrate` wrote, or each party's id,cluster_id "
            "file, named like a.csv or a.clusters.csv."
        ),
    ],
    truth: Annotated[Path, typer.Option(help="A CSV file of party,id,entity.")],
    curve: Annotated[
        Path | None, typer.Option(help="Write precision, recall and ROC at every cut, as CSV.")
    ] = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Score clusters against the truth."""
    from bloomlink.evaluation.measures import evaluate_files

    typer.echo(evaluate_files(results, truth, curve, as_json, force=force))
