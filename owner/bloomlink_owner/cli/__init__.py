"""The command line. Its modules import heavy libraries inside commands, so --help is quick."""

from bloomlink_common.runtime.commandline import command_group, run
from bloomlink_owner.cli import drafting, encoding, exchange, secret, tables, updating

app = command_group(
    "Encode your file for a linkage, and fetch its cluster IDs.",
    drafting.app,
    secret.app,
    tables.app,
    encoding.app,
    updating.app,
    exchange.app,
)


def main() -> None:
    run(app)
