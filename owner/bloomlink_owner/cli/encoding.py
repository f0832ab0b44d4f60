"""`owner encode` and `owner export`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.commandline import Threads, option_groups
from bloomlink_common.runtime.engines import Engine, check_engine
from bloomlink_common.runtime.outputs import refuse_replacing
from bloomlink_owner.cli.reading_options import read_options

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()

WithdrawMost = Annotated[
    bool, typer.Option("--withdraw-most", help="Allow withdrawing over half of the map's rows.")
]


@app.command()
@option_groups(read=read_options)
def encode(
    file: Annotated[
        Path,
        typer.Argument(
            help="Your table: CSV, TSV, Excel or Parquet. For Spark, a folder of Parquet."
        ),
    ],
    secret: Annotated[Path, typer.Option(help="The secret file that all owners share.")],
    out: Annotated[Path, typer.Option(help="The encoded file to write, such as a.enc.")],
    study: Annotated[Path | None, typer.Option(help="The study that all parties use.")] = None,
    no_duplicates: Annotated[
        bool, typer.Option("--no-duplicates", help="No person has two rows in this file.")
    ] = False,
    previous: Annotated[
        Path | None,
        typer.Option(
            help="For a standing project: the last .ids file. Its rows keep their handles, and "
            "those that your table lacks are withdrawn."
        ),
    ] = None,
    withdraw_most: WithdrawMost = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing row map.")] = False,
    threads: Threads = None,
    engine: Annotated[Engine, typer.Option(help="Encode here, or on Spark.")] = Engine.EMBEDDED,
    master: Annotated[
        str | None, typer.Option(help="Your own Spark master. Default: this machine.")
    ] = None,
    clkhash_schema: Annotated[
        Path | None,
        typer.Option(help="In place of --study: write clkhash's JSON, with none of our checks."),
    ] = None,
    *,
    read: "ReadOptions",
) -> None:
    """Encode your file for the linker, and write its row map (.ids), which stays with you."""
    refuse_replacing(filter(None, (file, secret, study, clkhash_schema, previous)), [out])
    check_engine(engine, master)
    if clkhash_schema and engine is Engine.SPARK:
        raise BloomlinkError("Spark encodes for a --study, not a clkhash schema.")
    if clkhash_schema:
        if study or no_duplicates or previous or read != type(read)(encoding=read.encoding):
            raise BloomlinkError(
                "A clkhash schema says all there is to say about the columns. "
                "Pass only --secret, --out and perhaps --encoding with --clkhash-schema."
            )
        _encode_like_clkhash(file, clkhash_schema, secret, out, read.encoding)
        return
    if not study:
        raise BloomlinkError("Name the study with --study. `owner init` drafts one.")
    if study.suffix.lower() == ".json":
        raise BloomlinkError(
            f"{study} is not a study. If it is a clkhash schema, pass it as --clkhash-schema."
        )

    from bloomlink_common.study_file import load_study
    from bloomlink_owner.encoding import encode_file
    from bloomlink_owner.reading import open_table
    from bloomlink_owner.secret import Secret

    agreed, key = load_study(study), Secret.load(secret)
    if os.name == "posix" and secret.stat().st_mode & 0o044:
        print(f"Warning: other users can read {secret}. Run chmod 600 on it.", file=sys.stderr)
    options = read
    choices: dict[str, Any] = {"no_duplicates": no_duplicates, "force": force, "previous": previous}
    choices["withdraw_most"] = withdraw_most
    heading = f"Fields and their columns in {file}:"
    if engine is Engine.SPARK:
        from bloomlink_owner.spark import encode_spark_table, open_spark_table, parquet_frame

        with parquet_frame(file, master, threads) as frame:
            spread = open_spark_table(frame, secret, options, str(file))
            print(heading, spread.mapping(agreed.fields), sep="\n", flush=True)
            done = encode_spark_table(spread, agreed, out, **choices)
    else:
        table = open_table(file, options)
        print(heading, table.mapping(agreed.fields), sep="\n", flush=True)
        done = encode_file(table, agreed, key, out, threads=threads, **choices)
    print(f"Wrote {done.rows:,} rows to {out}, for the linker.")
    print(f"Wrote {done.row_map}. Keep it to fetch your result, and send it to nobody.")
    if done.replaced_map:
        print(f"Kept the map that it replaces as {done.replaced_map}.")
    if done.left_out:
        print(f"{done.left_out:,} rows of {previous} are not in {file}. Submitting withdraws them.")
    if done.empty_rows:
        print(
            f"{done.empty_rows:,} of {done.rows:,} rows had nothing to encode, and will each get "
            "a cluster of their own. `owner check` shows what is missing."
        )


@app.command()
def export(
    encoded: Annotated[Path, typer.Argument(help="A file from `owner encode`.")],
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
) -> None:
    """Write an encoded file's filters as JSON that anonlink reads, in upload order."""
    from bloomlink_owner.clkhash import export
    from bloomlink_owner.uploads.row_map import map_path

    refuse_replacing([encoded, map_path(encoded)], [out])
    print(f"Wrote {export.export(encoded, out):,} records to {out}, in the order of the row map.")


def _encode_like_clkhash(
    file: Path, schema: Path, secret: Path, out: Path, encoding: str | None
) -> None:
    from bloomlink_owner.clkhash import LACKS, encode_like_clkhash

    rows = encode_like_clkhash(file, schema, secret, out, encoding)
    print(f"Wrote {rows:,} filters to {out}.", LACKS, sep="\n")
