"""`bloomlink synth`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from bloomlink_common.runtime.commandline import Force

app = typer.Typer()


@app.command()
def synth(
    out: Annotated[Path, typer.Option(help="The folder for a.csv, b.csv, … and truth.csv.")],
    rows: Annotated[
        list[int] | None,
        typer.Option(help="Rows for every party, or repeat it for each party. [default: 10000]"),
    ] = None,
    parties: Annotated[
        int | None, typer.Option(min=1, help="[default: 2, or one for each --rows]")
    ] = None,
    shape: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A kind of project, such as plain, minority, year_only, admissions or newborns. "
            "Repeat it to combine shapes. docs/lab.md lists them all.",
        ),
    ] = None,
    people: Annotated[
        int | None,
        typer.Option(
            min=1, help="With --shape, in place of --rows: the population that parties draw from."
        ),
    ] = None,
    country: Literal["us", "br"] = "us",
    overlap: Annotated[
        float | None,
        typer.Option(
            help="Of any two parties, the share of the smaller's people that both hold. "
            "[default: 1/3; the shape's own with --shape; 0 with --households apart or split]"
        ),
    ] = None,
    duplicates: Annotated[
        float | None,
        typer.Option(help="The share of a party's rows that repeat a person. [us: 0.05, br: 0]"),
    ] = None,
    errors: Annotated[
        float, typer.Option(help="A multiple of the usual rate of each error; 0 for clean rows.")
    ] = 1.0,
    fields: Annotated[
        str | None,
        typer.Option(
            help="With commas, from: given, middle, family, name, mother, birth_date, sex, street, "
            "postcode, city, region, municipality, phone, email, identifier."
        ),
    ] = None,
    households: Annotated[
        Literal["mixed", "apart", "split"],
        typer.Option(
            help="Deal a household's members to parties at random, together, or to different ones."
        ),
    ] = "mixed",
    register: Annotated[
        int | None,
        typer.Option(
            help="Also write register.csv, with one clean row for everyone and for strangers up "
            "to this many people, and households.csv."
        ),
    ] = None,
    names: Annotated[Path | None, typer.Option(help="A folder of frequency tables.")] = None,
    seed: int = 0,
    force: Force = False,
) -> None:
    """Invent parties' files, with households, errors and the truth."""
    from bloomlink.synth import Country, Households, Recipe, party_sizes
    from bloomlink.synth.population import write_population

    shapes = tuple(shape or ())
    recipe = Recipe(
        rows=party_sizes(rows, parties, people, shapes),
        country=Country(country),
        overlap=overlap,
        duplicates=duplicates,
        errors=errors,
        fields=None if fields is None else tuple(name.strip() for name in fields.split(",")),
        households=Households(households),
        register=register or 0,
        names=names,
        seed=seed,
        shapes=shapes,
    )
    for path in write_population(recipe, out, register=register is not None, force=force):
        typer.echo(f"Wrote {path}")
