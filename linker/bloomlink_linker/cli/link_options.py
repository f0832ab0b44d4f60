"""The options of every command that links."""

from typing import Annotated

import typer

from bloomlink_linker.options import Method, Search

SearchOption = Annotated[
    Search, typer.Option(help="A forest of trees, the paper's single tree, or every pair.")
]
LeafSize = Annotated[int | None, typer.Option(min=1, help="A node with no more rows is not split.")]
MaxDepth = Annotated[int | None, typer.Option(min=0, help="The greatest depth of a tree.")]
MethodOption = Annotated[
    Method, typer.Option("--linkage", help="How two clusters' score follows from their pairs'.")
]
Threshold = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1,
        help="Cut here, in place of the learnt cut: Dice for a scheme of one segment, "
        "and otherwise a match probability.",
    ),
]
Threads = Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")]
