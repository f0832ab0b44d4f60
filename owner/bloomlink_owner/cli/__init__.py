"""The command line. Its modules import heavy libraries inside commands, so --help is quick."""

from bloomlink_common.runtime.commandline import command_group, run
from bloomlink_owner.cli import drafting, encoding, exchange, secret, selftest

app = command_group(
    "Encode your file for a linkage, and fetch its cluster IDs.",
    drafting.app,
    secret.app,
    encoding.app,
    exchange.app,
    selftest.app,
)


def main() -> None:
    run(app)
