"""The options that choose where a linkage runs."""

from typing import Annotated

import typer

from bloomlink_common.runtime.engines import Engine

EngineOption = Annotated[Engine, typer.Option(help="Link in this process, or on Spark.")]
Master = Annotated[
    str | None,
    typer.Option(help="Spark's master, such as spark://HOST:7077. Default: this machine."),
]
PartitionRows = Annotated[
    int | None,
    typer.Option(min=1_000, help="The most rows that one Spark task searches. Default: 512 MB."),
]
