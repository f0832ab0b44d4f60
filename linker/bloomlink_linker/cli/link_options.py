"""The options of every command that links."""

from dataclasses import replace
from typing import Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.commandline import Threads, option_groups
from bloomlink_common.runtime.engines import Engine, check_engine
from bloomlink_linker.options import Method, Options, Search

Threshold = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        help="Cut here, in place of the learnt cut: Dice for a scheme of one segment, "
        "and otherwise a match probability.",
    ),
]


def link_options(
    search: Annotated[
        Search, typer.Option(help="A forest of trees, the paper's single tree, or every pair.")
    ] = Options.search,
    leaf_size: Annotated[
        int | None, typer.Option(min=1, help="A node with no more rows is not split.")
    ] = None,
    max_depth: Annotated[
        int | None, typer.Option(min=0, help="The greatest depth of a tree.")
    ] = None,
    method: Annotated[
        Method, typer.Option("--linkage", help="How two clusters' score follows from their pairs'.")
    ] = Options.method,
    threshold: Threshold = None,
    threads: Threads = None,
) -> Options:
    return Options(
        search, leaf_size, max_depth, method=method, threshold=threshold, threads=threads
    )


@option_groups(options=link_options)
def link_and_engine_options(
    options: Options,
    engine: Annotated[
        Engine, typer.Option(help="Link in this process, or on Spark.")
    ] = Options.engine,
    master: Annotated[
        str | None,
        typer.Option(help="Spark's master, such as spark://HOST:7077. Default: this machine."),
    ] = None,
    partition_rows: Annotated[
        int | None,
        typer.Option(min=1_000, help="The records in one Spark task's shard. Default: 131,072."),
    ] = None,
) -> Options:
    check_engine(engine, master)
    if partition_rows and engine is not Engine.SPARK:
        raise BloomlinkError("--partition-rows does nothing without --engine spark. Leave it out.")
    return replace(options, engine=engine, master=master, partition_rows=partition_rows)
