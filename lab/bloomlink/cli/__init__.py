"""The command line. Its modules import heavy libraries inside commands, so --help is quick."""

from bloomlink.cli import attack, demo, evaluate, integrate, link, papers, synth
from bloomlink_common.runtime.commandline import command_group, run

app = command_group(
    "Rehearse, measure and attack linkages, with every party's plaintext at hand.",
    demo.app,
    link.app,
    integrate.app,
    synth.app,
    evaluate.app,
    attack.app,
    papers.app,
)


def main() -> None:
    run(app)
