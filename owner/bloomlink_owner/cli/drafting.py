"""`owner describe` and `owner init`."""

from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.study.vocabulary import Hashing, Scheme
from bloomlink_owner.cli import reading_options as reading
from bloomlink_owner.cli import study_options as choosing

app = typer.Typer()

File = Annotated[Path, typer.Argument(help="Your CSV, TSV, Excel or Parquet file.")]


@app.command()
def describe(
    file: File,
    out: Annotated[Path, typer.Option(help="The profile to write.")],
    id_column: reading.IdColumn = None,
    mapping: reading.Map = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    sheet: reading.Sheet = None,
) -> None:
    """Write a profile for the study's drafter: kinds of field and coarse rates, no values."""
    from bloomlink_common.runtime.outputs import refuse_replacing
    from bloomlink_owner import drafting
    from bloomlink_owner.reading import open_table

    refuse_replacing([file], [out])
    table = open_table(file, reading.read_options(id_column, mapping, encoding, date_order, sheet))
    drafting.save_profile(drafting.describe(table), out)
    print(f"Fields of {file}:\n{table.mapping(table.fields)}\nWrote {out}. Send it to the drafter.")


@app.command()
def init(
    file: File,
    out: Annotated[Path, typer.Option(help="The study to write.")],
    profiles: Annotated[
        list[Path] | None, typer.Argument(help="The other parties' profiles.")
    ] = None,
    scheme: choosing.SchemeOption = Scheme.DIFFUSED,
    expected_rows: Annotated[
        int | None,
        typer.Option(
            min=1,
            help="The rows of all parties together. Default: your file's and the profiles', "
            "or twice your file's if there is no profile.",
        ),
    ] = None,
    standing: Annotated[
        bool, typer.Option("--standing", help="Let parties add, correct and withdraw rows later.")
    ] = False,
    hashing: choosing.HashingOption = Hashing.INDEPENDENT,
    bits: choosing.Bits = None,
    hashes: choosing.Hashes = None,
    sample: choosing.Sample = None,
    xor: choosing.Xor = None,
    id_column: reading.IdColumn = None,
    mapping: reading.Map = None,
    encoding: reading.Encoding = None,
    date_order: reading.DateOrder = None,
    sheet: reading.Sheet = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing study.")] = False,
) -> None:
    """Draft the study from your file and the other parties' profiles."""
    from bloomlink_common.runtime.outputs import refuse_existing, refuse_replacing
    from bloomlink_common.study_file import save_study
    from bloomlink_owner import drafting
    from bloomlink_owner.reading import open_table

    refuse_replacing([file, *(profiles or ())], [out])
    if not force:
        refuse_existing(out)
    others = {str(path): drafting.load_profile(path) for path in profiles or ()}
    table = open_table(file, reading.read_options(id_column, mapping, encoding, date_order, sheet))
    own = drafting.describe(table, whole_names=drafting.has_whole_names(others.values()))
    parties = {str(file): own, **others}
    choices = drafting.Choices(scheme, hashing, bits, hashes, sample, xor, expected_rows, standing)
    study = drafting.study_from(list(parties.values()), choices)
    save_study(study, out)
    print(f"Fields:\n{table.mapping(study.fields)}\n{drafting.explain(study)}")
    for caution in drafting.cautions(study, parties):
        print(f"Warning: {caution}")
    print(f"Wrote {out}. It is public: send it to every party and to the linker.")
