"""`bloomlink demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def demo(
    rows: Annotated[int, typer.Option(min=100, help="The rows of each party.")] = 10_000,
) -> None:
    """Invent three parties, start a real linker, run the owners and the analyst, and score it."""
    from bloomlink.evaluation.true_score import against_truth
    from bloomlink.rehearsal.demo import run_demo

    with tempfile.TemporaryDirectory(prefix="bloomlink-demo-") as folder:
        score = run_demo(Path(folder), rows)
    print(f"\n{against_truth(score)}")
