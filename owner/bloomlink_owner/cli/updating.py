"""`owner update`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bloomlink_common.runtime.commandline import Threads, option_groups
from bloomlink_common.runtime.outputs import refuse_existing, refuse_replacing
from bloomlink_owner.cli.encoding import WithdrawMost
from bloomlink_owner.cli.reading_options import read_options

if TYPE_CHECKING:
    from bloomlink_owner.reading import ReadOptions

app = typer.Typer()


@app.command()
@option_groups(read=read_options)
def update(
    ids: Annotated[Path, typer.Option(help="Your row map. It gains the new rows, and loses none.")],
    study: Annotated[Path, typer.Option(help="The project's study.")],
    secret: Annotated[Path, typer.Option(help="The secret file that all owners share.")],
    out: Annotated[Path, typer.Option(help="The change to write, such as monday.enc.")],
    file: Annotated[
        Path | None, typer.Argument(help="A table of only the new and the corrected rows.")
    ] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option(help="The ID of a row to withdraw. Repeat it for each.")
    ] = None,
    withdraw_list: Annotated[
        Path | None, typer.Option(help="A file of IDs to withdraw, one on each line.")
    ] = None,
    withdraw_most: WithdrawMost = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier change.")] = False,
    threads: Threads = None,
    *,
    read: "ReadOptions",
) -> None:
    """Encode a change to a standing project: rows to add, to correct and to withdraw."""
    refuse_replacing(filter(None, (file, ids, study, secret, withdraw_list)), [out])
    if not force:
        refuse_existing(out)

    from bloomlink_common.study_file import load_study
    from bloomlink_owner.reading import open_table
    from bloomlink_owner.secret import Secret
    from bloomlink_owner.uploads.update import encode_change, ids_to_withdraw

    agreed, key, table = load_study(study), Secret.load(secret), None
    gone = ids_to_withdraw(withdraw or [], withdraw_list)
    if file:
        options = read
        table = open_table(file, options)
        print(f"Fields and their columns in {file}:", table.mapping(agreed.fields), sep="\n")
    done = encode_change(
        table, gone, agreed, key, ids, out, withdraw_most=withdraw_most, threads=threads
    )
    print(
        f"Wrote {out}: {done.new:,} new, {done.corrected:,} corrected and {done.withdrawn:,} "
        "withdrawn. It takes effect when you send it with `owner submit`."
    )
    if done.new:
        print(f"Added the new rows to {ids}.")
