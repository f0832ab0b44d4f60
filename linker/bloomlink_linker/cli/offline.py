"""`linker link` and `linker recut`."""

from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.engines import Engine, check_engine
from bloomlink_linker.cli import engine_options
from bloomlink_linker.cli import link_options as linking
from bloomlink_linker.options import Method, Options, Search

app = typer.Typer()


@app.command()
def link(
    files: Annotated[list[Path], typer.Argument(help="The parties' encoded files.")],
    out: Annotated[Path, typer.Option(help="The folder for each party's result and the report.")],
    study: Annotated[
        Path | None, typer.Option(help="The study that they were encoded for.")
    ] = None,
    clkhash: Annotated[
        bool, typer.Option("--clkhash", help="In place of --study: the files are clkhash's JSON.")
    ] = False,
    search: linking.SearchOption = Search.FOREST,
    leaf_size: linking.LeafSize = None,
    max_depth: linking.MaxDepth = None,
    method: linking.MethodOption = Method.AVERAGE,
    threshold: linking.Threshold = None,
    threads: linking.Threads = None,
    engine: engine_options.EngineOption = Engine.EMBEDDED,
    master: engine_options.Master = None,
    partition_rows: engine_options.PartitionRows = None,
) -> None:
    """Link encoded files with no network. Send each party its own result."""
    if clkhash == bool(study) or (study and files[0].suffix.lower() == ".json"):
        raise BloomlinkError(
            "Pass --study for the files of `owner encode`, or --clkhash alone for clkhash's JSON."
        )
    if clkhash and engine is Engine.SPARK:
        raise BloomlinkError("Spark links the files of `owner encode`. Leave out --engine.")
    check_engine(engine, master)

    from bloomlink_common.formats.parties import by_party
    from bloomlink_common.study_file import load_study
    from bloomlink_linker.engines.embedded.clkhash_files import LACKS, link_clkhash_files
    from bloomlink_linker.engines.embedded.files import link_uploads

    options = Options(
        search,
        leaf_size,
        max_depth,
        method=method,
        threshold=threshold,
        threads=threads,
        engine=engine,
        master=master,
        partition_rows=partition_rows,
    )
    if study:
        print(link_uploads(by_party(files), load_study(study), out, options).in_words())
    else:
        print(link_clkhash_files(files, out, options).summary.in_words(), LACKS, sep="\n")
    print(f"Wrote the results and report.html to {out}.")


@app.command()
def recut(
    folder: Annotated[Path, typer.Argument(help="A folder that `linker link` wrote.")],
    out: Annotated[Path, typer.Option(help="The folder for the new results. It may be the same.")],
    threshold: Annotated[
        float | None,
        typer.Option(
            min=0, max=1, help="The new cut, on the scale of the report. Default: the first cut."
        ),
    ] = None,
) -> None:
    """Cut a finished linkage at another threshold, with no search. All cluster IDs are new."""
    from bloomlink_linker.engines.embedded.files import recut_folder

    linkage = recut_folder(folder, threshold, out)
    print(f"Cut at {linkage.run.unit} {linkage.threshold:g}.", linkage.summary.in_words(), sep="\n")
    print(f"Wrote the results and report.html to {out}. Every party needs its new result.")
