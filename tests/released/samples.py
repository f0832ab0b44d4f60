"""Running today's commands on a release's samples, and reading what they write."""

import csv
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from tests.commands import succeed

SECRET = "--secret keys/secret.key"


def run(line):
    return succeed(*line.split())


def rows(path):
    """A CSV file's first two columns, as a dictionary."""
    with Path(path).open(newline="") as file:
        return dict(row[:2] for row in list(csv.reader(file))[1:])


def both(pattern):
    """The cluster of each row of parties a and b, whose row IDs differ."""
    return rows(pattern.format("a")) | rows(pattern.format("b"))


def links(clusters):
    members = defaultdict(list)
    for row, cluster in sorted(clusters.items()):
        members[cluster].append(row)
    return {pair for held in members.values() for pair in combinations(held, 2)}


def f1(clusters, people="us"):
    """Pairwise, against the truth."""
    with Path(f"people/{people}/truth.csv").open(newline="") as file:
        truth = {row["id"]: row["entity"] for row in csv.DictReader(file) if row["id"] in clusters}
    found, due = links(clusters), links(truth)
    return 2 * len(found & due) / (len(found) + len(due))
