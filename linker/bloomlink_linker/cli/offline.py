"""`linker link` and `linker recut`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.commandline import Force, option_groups
from bloomlink_common.runtime.engines import Engine, check_engine, location_name
from bloomlink_linker.cli.link_options import link_and_engine_options
from bloomlink_linker.linkage.idle_options import refuse_idle_options
from bloomlink_linker.options import Options

if TYPE_CHECKING:
    from bloomlink_common.study.schema import Study

app = typer.Typer()


@app.command()
@option_groups(options=link_and_engine_options)
def link(
    files: Annotated[
        list[str], typer.Argument(help="The parties' encoded files. Spark takes URLs too.")
    ],
    out: Annotated[str, typer.Option(help="The folder for each party's result and the report.")],
    study: Annotated[str | None, typer.Option(help="The study that they were encoded for.")] = None,
    clkhash: Annotated[
        bool, typer.Option("--clkhash", help="In place of --study: the files are clkhash's JSON.")
    ] = False,
    force: Force = False,
    *,
    options: Options,
) -> None:
    """Link encoded files with no network. Send each party, or the analyst, its own result."""
    if clkhash == bool(study) or (study and files[0].lower().endswith(".json")):
        raise BloomlinkError(
            "Pass --study for the files of `owner encode`, or --clkhash alone for clkhash's JSON."
        )
    if clkhash and options.engine is Engine.SPARK:
        raise BloomlinkError("Spark links the files of `owner encode`. Leave out --engine.")
    check_engine(options.engine, options.master, *files, study, out)

    from bloomlink_common.formats.invite import RECIPIENT

    agreed: Study | None
    if study and options.engine is Engine.SPARK:
        from bloomlink_common.spark.storage import study_at
        from bloomlink_linker.engines.spark import link_on_spark

        print(
            link_on_spark(
                None, files, agreed := study_at(study), out, options, force=force
            ).in_words()
        )
    else:
        agreed = _link_here([*map(Path, files)], study, Path(out), options, force=force)
    print(f"Wrote the results and report.html to {location_name(out)}.")
    if agreed and agreed.recipient:
        print(f"Send the analyst {RECIPIENT}.result, and no other file. No owner gets a result.")


def _link_here(
    files: list[Path], study: str | None, out: Path, options: Options, *, force: bool
) -> "Study | None":
    from bloomlink_common.formats.invite import RECIPIENT
    from bloomlink_common.formats.parties import by_party
    from bloomlink_common.study_file import load_study
    from bloomlink_linker.engines.embedded.clkhash_files import LACKS, link_clkhash_files
    from bloomlink_linker.engines.embedded.files import link_uploads
    from bloomlink_linker.linkage.run_files import check_run_folder

    ending = ".result" if study else ".clusters.csv"
    agreed = load_study(Path(study)) if study else None
    readers = [RECIPIENT] if agreed and agreed.recipient else by_party(files)
    check_run_folder(out, readers, ending, force=force, inputs=[*files, study])
    if agreed:
        refuse_idle_options(options, agreed)
        print(link_uploads(by_party(files), agreed, out, options).in_words())
    else:
        print(link_clkhash_files(files, out, options).summary.in_words(), LACKS, sep="\n")
    return agreed


@app.command()
def recut(
    folder: Annotated[Path, typer.Argument(help="The --out folder of any run.")],
    out: Annotated[Path, typer.Option(help="The folder for the new results. It may be the same.")],
    threshold: Annotated[
        float | None,
        typer.Option(help="The new cut, on the scale of the report. Default: the first cut."),
    ] = None,
    force: Force = False,
) -> None:
    """Cut a finished linkage at another threshold, with no search. All cluster IDs are new."""
    from bloomlink_linker.linkage.folders import recut_folder

    linkage = recut_folder(folder, threshold, out, force=force)
    print(f"Cut at {linkage.run.unit} {linkage.threshold:g}.", linkage.summary.in_words(), sep="\n")
    print(f"Wrote the results and report.html to {out}. They replace the earlier IDs.")
