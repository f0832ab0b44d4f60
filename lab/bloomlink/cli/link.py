"""`bloomlink link`."""

from pathlib import Path
from typing import Annotated

import typer

from bloomlink_common.runtime.commandline import limit_threads
from bloomlink_common.study.vocabulary import Hashing, Scheme
from bloomlink_linker.cli import link_options as linking
from bloomlink_linker.options import Method, Options, Search
from bloomlink_owner.cli import reading_options as reading
from bloomlink_owner.cli import study_options as choosing

app = typer.Typer()


@app.command()
def link(
    files: Annotated[list[Path], typer.Argument(help="One file for each party.")],
    out: Annotated[Path, typer.Option(help="The folder for the clusters and the report.")],
    scheme: choosing.SchemeOption = Scheme.DIFFUSED,
    truth: Annotated[
        Path | None, typer.Option(help="party,id,entity: only to score the result.")
    ] = None,
    study: Annotated[Path | None, typer.Option(help="Use this study, not a new draft.")] = None,
    secret: Annotated[Path | None, typer.Option(help="Use this secret, not a fixed key.")] = None,
    no_duplicates: Annotated[
        list[str] | None,
        typer.Option(metavar="PARTY", help="A party that holds each person once. Repeatable."),
    ] = None,
    search: linking.SearchOption = Search.FOREST,
    leaf_size: linking.LeafSize = None,
    max_depth: linking.MaxDepth = None,
    method: linking.MethodOption = Method.AVERAGE,
    threshold: linking.Threshold = None,
    threads: linking.Threads = None,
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
) -> None:
    """Rehearse the whole protocol on files that you hold, and write each row's cluster."""
    limit_threads(threads)
    from bloomlink.rehearsal.cluster_files import open_parties
    from bloomlink.rehearsal.folder import link_to_folder
    from bloomlink_owner.drafting import Choices

    read = reading.read_options(id_column, mapping, encoding, date_order, sheet)
    message = link_to_folder(
        open_parties(files, read, out, truth, threads),
        out,
        Choices(scheme, hashing, bits, hashes, sample, xor),
        Options(search, leaf_size, max_depth, method=method, threshold=threshold, threads=threads),
        study=study,
        secret=secret,
        truth=truth,
        no_duplicates=frozenset(no_duplicates or ()),
    )
    print(message)
