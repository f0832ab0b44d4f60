"""`bloomlink integrate`, and `train`, `recut` and `dendrogram`, which go with it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from bloomlink.integration.settings import Algorithm, Combination, Distance, Settings
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.commandline import Force, Threads, option_groups
from bloomlink_linker.cli.offline import recut
from bloomlink_owner.cli.reading_options import Parties, read_options

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()

_DISTANCES = ", ".join(Distance)
Value = TypeVar("Value")


def distance_options(
    distance: Annotated[
        Combination | None,
        typer.Option(
            case_sensitive=False,
            help="One of the paper's. Default: a learned one or, for train, EDall.",
        ),
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=DISTANCE", help=f"One field's distance: {_DISTANCES}. Repeatable."
        ),
    ] = None,
    weight: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=NUMBER", help="One field's weight, or 0 for none. Repeatable."),
    ] = None,
    min_shared: Annotated[
        int | None,
        typer.Option(help="Never link rows with fewer fields in common. Default: half, 2 or more."),
    ] = None,
    proportional: Annotated[
        bool, typer.Option("--proportional", help="Divide each distance by the records' length.")
    ] = False,
    mer: Annotated[
        int | None, typer.Option(metavar="3|4", help="Use TPA, with l-mers this long.")
    ] = None,
    threads: Threads = None,
) -> Settings:
    by_field = (
        _parsed(compare, Distance, f"--compare takes FIELD=DISTANCE, with one of: {_DISTANCES}."),
        _parsed(weight, float, "--weight takes FIELD=NUMBER, such as --weight birth_date=2."),
    )
    return Settings(distance, *by_field, min_shared, proportional, mer=mer, threads=threads)


@app.command()
@option_groups(settings=distance_options, read=read_options)
def integrate(
    files: Parties,
    out: Annotated[Path, typer.Option(help="The folder for the clusters.")],
    truth: Annotated[
        Path | None, typer.Option(help="party,id,entity: only to score the result.")
    ] = None,
    earlier: Annotated[
        Path | None,
        typer.Option(help="Add to the result in this folder. Give its files again, with the new."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="The most distance to link at or, for the learned one, a probability."),
    ] = None,
    algorithm: Annotated[
        Algorithm | None,
        typer.Option(case_sensitive=False, help="One of the paper's. Default: by the files' size."),
    ] = None,
    fced: Annotated[
        bool | None, typer.Option(help="Bound each edit distance. Default: with ids and tpa.")
    ] = None,
    force: Force = False,
    *,
    settings: Settings,
    read: "ReadOptions",
) -> None:
    """Link files that you may see in the clear, and write each row's cluster."""
    settings = replace(settings, threshold=threshold, algorithm=algorithm, fced=fced)
    from bloomlink.integration.commands import integrate_to_folder
    from bloomlink.rehearsal.cluster_files import open_parties

    tables = open_parties(files, read, out, force=force, inputs=[truth])
    print(integrate_to_folder(tables, out, settings, truth, earlier))


@app.command()
@option_groups(settings=distance_options, read=read_options)
def train(
    files: Parties,
    truth: Annotated[Path, typer.Option(help="party,id,entity: the labels to learn from.")],
    folds: Annotated[int, typer.Option(help="For the cross-validation.")] = 5,
    *,
    settings: Settings,
    read: "ReadOptions",
) -> None:
    """Find a threshold for `integrate --distance` from labelled files, and cross-validate it."""
    settings = replace(settings, distance=settings.distance or Combination.EDALL)
    from bloomlink.integration.commands import train_on_files
    from bloomlink_common.formats.parties import by_party
    from bloomlink_owner.reading import open_tables, party_name

    tables = open_tables(by_party(files, party_name), read)
    print(train_on_files(tables, truth, settings, folds))


app.command()(recut)


@app.command()
def dendrogram(
    folder: Annotated[Path, typer.Argument(help="The folder that `link` or `integrate` wrote.")],
    cluster: Annotated[int, typer.Option(help="A cluster_id from a party's file in the folder.")],
    out: Annotated[Path, typer.Option(help="The SVG file to write.")],
    force: Force = False,
) -> None:
    """Draw how one cluster was put together."""
    from bloomlink.integration.commands import draw_cluster

    print(draw_cluster(folder, cluster, out, force=force))


def _parsed(
    entries: list[str] | None, convert: Callable[[str], Value], usage: str
) -> dict[str, Value]:
    try:
        return {name: convert(value) for name, value in (e.split("=") for e in entries or ())}
    except ValueError:
        raise BloomlinkError(usage) from None
