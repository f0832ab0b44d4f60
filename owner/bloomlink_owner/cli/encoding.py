"""`owner encode`, `owner update` and `owner export`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.commandline import Force, Threads, option_groups
from bloomlink_common.runtime.engines import Engine, check_engine
from bloomlink_owner.cli.reading_options import TableFiles, read_options

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()


def _warn_if_exposed(secret: Path) -> Path:
    if os.name == "posix" and secret.is_file() and secret.stat().st_mode & 0o044:
        print(f"Warning: other users can read {secret}. Run chmod 600 on it.", file=sys.stderr)
    return secret


SecretFile = Annotated[
    Path, typer.Option(callback=_warn_if_exposed, help="The secret file that all owners share.")
]
WithdrawMost = Annotated[
    bool, typer.Option("--withdraw-most", help="Allow withdrawing over half of the map's rows.")
]


@app.command()
@option_groups(read=read_options)
def encode(
    files: TableFiles,
    secret: SecretFile,
    out: Annotated[str, typer.Option(help="The encoded file to write, such as a.enc.")],
    study: Annotated[str | None, typer.Option(help="The study that all parties use.")] = None,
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
    force: Force = False,
    threads: Threads = None,
    engine: Annotated[
        Engine, typer.Option(help="Encode here, or Parquet on Spark, which takes URLs too.")
    ] = Engine.EMBEDDED,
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
    if clkhash_schema:
        from bloomlink_owner.clkhash import LACKS, encode_like_clkhash

        ours = study or no_duplicates or previous or master or engine is Engine.SPARK
        if ours or len(files) > 1 or read != type(read)(encoding=read.encoding):
            raise BloomlinkError(
                "A clkhash schema says all there is to say about the columns. "
                "Pass only one file, --secret, --out and perhaps --encoding with --clkhash-schema."
            )
        check_engine(engine, master, out)
        rows = encode_like_clkhash(
            Path(files[0]), clkhash_schema, secret, Path(out), read.encoding, force=force
        )
        print(f"Wrote {rows:,} filters to {out}.", LACKS, sep="\n")
        return
    if not study:
        raise BloomlinkError("Name the study with --study. `owner init` drafts one.")
    if study.lower().endswith(".json"):
        raise BloomlinkError(
            f"{study} is not a study. If it is a clkhash schema, pass it as --clkhash-schema."
        )

    from bloomlink_owner.steps.encoding import encode

    done = encode(
        *(files, study, secret, out),
        no_duplicates=no_duplicates,
        previous=previous,
        withdraw_most=withdraw_most,
        force=force,
        threads=threads,
        engine=engine,
        master=master,
        read=read,
    )
    print(f"Wrote {done.rows:,} rows to {out}, for the linker.")
    if done.people < done.rows:
        print(f"It has them as {done.people:,} people, with {done.variants:,} variants.")
    print(
        f"Wrote {done.row_map}. Keep it for `owner fetch` or `owner attach`, and send it to nobody."
    )
    if done.replaced_map:
        print(f"Kept the map that it replaces as {done.replaced_map}.")
    if done.left_out:
        print(f"{done.left_out:,} rows of {previous} are absent. Submitting withdraws them.")
    if done.empty_rows:
        print(
            f"{done.empty_rows:,} of {done.people:,} rows had nothing to encode, and will each get "
            "a cluster of their own. `owner check` shows what is missing."
        )


@app.command()
@option_groups(read=read_options)
def update(
    ids: Annotated[Path, typer.Option(help="Your row map. It gains the new rows, and loses none.")],
    study: Annotated[Path, typer.Option(help="The project's study.")],
    secret: SecretFile,
    out: Annotated[Path, typer.Option(help="The change to write, such as monday.enc.")],
    files: Annotated[
        list[str] | None, typer.Argument(help="A table of only the new and the corrected rows.")
    ] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(help="The ID of a row to withdraw. Repeat it for each.")
    ] = None,
    withdraw_list: Annotated[
        Path | None, typer.Option(help="A file of IDs to withdraw, one on each line.")
    ] = None,
    withdraw_most: WithdrawMost = False,
    force: Force = False,
    threads: Threads = None,
    *,
    read: "ReadOptions",
) -> None:
    """Encode a change to a standing project: rows to add, to correct and to withdraw."""
    from bloomlink_owner.steps.encoding import update

    done = update(
        *(files or None, study, secret, ids, out),
        withdraw=withdraw or (),
        withdraw_list=withdraw_list,
        withdraw_most=withdraw_most,
        force=force,
        threads=threads,
        read=read,
    )
    print(
        f"Wrote {out}: {done.new:,} new, {done.corrected:,} corrected and {done.withdrawn:,} "
        "withdrawn. It takes effect when you send it with `owner submit`."
    )
    if done.new:
        print(f"Added the new rows to {ids}.")


@app.command()
def export(
    encoded: Annotated[Path, typer.Argument(help="A file from `owner encode`.")],
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    force: Force = False,
) -> None:
    """Write an encoded file's filters as JSON that anonlink reads, in upload order."""
    from bloomlink_owner.clkhash.export import export

    rows = export(encoded, out, force=force)
    print(f"Wrote {rows:,} records to {out}, in the order of the row map.")
