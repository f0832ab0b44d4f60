"""The command line. Its modules import heavy libraries inside commands, so --help is quick."""

from bloomlink_common.runtime.commandline import command_group, run
from bloomlink_linker.cli import offline, projects, server

app = command_group(
    "Link the parties' encoded files, without seeing a name.",
    server.app,
    projects.app,
    offline.app,
)


def main() -> None:
    run(app)
