"""The accuracy tables of docs/accuracy.md, as Markdown.

python benchmarks/accuracy.py [labelled] [invented] [unrelated] [shapes] [--data DIR] [--names DIR]

A labelled set is any folder under --data with a truth.csv and one file for each party. Each is
linked with no option, and its F1 stands beside the attack rates of the very study that scored it.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bloomlink.attacks import ATTACKS, Scenario, attack
from bloomlink.evaluation import Truth, merge_curve, pairwise, read_truth
from bloomlink.rehearsal.protocol import rehearse
from bloomlink.synth import Country, Households, Recipe, party_sizes, synthesise
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.vocabulary import Scheme
from bloomlink_owner.drafting import Choices
from bloomlink_owner.reading import Table, open_table

SHARED = Path(__file__).resolve().parents[2] / "shared"
OTHER_SCHEMES = (Scheme.ABF, Scheme.CLK, Scheme.RLB)
PAIR = (20_000, 20_000)
INVENTED = {
    "200 rows": Recipe(rows=(100, 100)),
    "overlap 2%": Recipe(rows=(50_000, 50_000), overlap=0.02, duplicates=0),
    "overlap 100%": Recipe(rows=PAIR, overlap=1),
    "500 against 150,000": Recipe(rows=(500, 150_000), overlap=0.7, duplicates=0),
    "one file, 15% duplicates": Recipe(rows=(60_000,), duplicates=0.15),
    "12 parties": Recipe(rows=(4_000,) * 12),
    "a quarter of the errors": Recipe(rows=PAIR, errors=0.25),
    "2.5 times the errors": Recipe(rows=PAIR, errors=2.5),
    "Brazil, 2.5 times the errors": Recipe(rows=PAIR, errors=2.5, country=Country.BR),
    "Brazil, 400,000 rows": Recipe(rows=(200_000, 200_000), country=Country.BR),
    "names and birth date": Recipe(rows=PAIR, fields=("given", "family", "birth_date")),
    "names and address": Recipe(rows=PAIR, fields=("given", "family", "street", "postcode")),
    "name, birth date, phone": Recipe(rows=PAIR, fields=("name", "birth_date", "phone")),
    "12 fields": Recipe(
        rows=PAIR,
        fields=(
            *("given", "middle", "family", "birth_date", "sex", "street"),
            *("postcode", "city", "region", "phone", "email", "identifier"),
        ),
    ),
}
SHAPES = (
    *("plain", "year_only", "first_of_january", "initial_only", "some_without_dates"),
    *("swapped_columns", "family_first", "last_four", "shared_numbers", "minority"),
    "test_patients",
)
PEOPLE = (3_000, 10_000, 30_000)
Parties = tuple[dict[str, Table], Truth]


def labelled(data: Path) -> Iterator[tuple[str, Parties]]:
    for truth in sorted(data.glob("*/truth.csv")):
        files = sorted(set(truth.parent.glob("*.csv")) - {truth})
        yield truth.parent.name, ({f.stem: open_table(f) for f in files}, read_truth(truth))


def invent(recipe: Recipe, names: Path | None, seed: int) -> Parties:
    made = synthesise(replace(recipe, names=names, seed=seed))
    return {name: open_table(frame) for name, frame in made.parties.items()}, read_truth(made.truth)


def figures(tables: dict[str, Table], truth: Truth, attack_seeds: int) -> list[float]:
    entities = truth.entities({name: table.ids() for name, table in tables.items()})
    done = rehearse(tables)
    merges, summary = done.linkage.dendrogram, done.linkage.summary
    if not summary.reliable:
        print(summary.caution, file=sys.stderr)
    score = pairwise(done.linkage.labels, entities)
    scenarios = (Scenario(truth, seed=n) for n in range(attack_seeds))
    audits = [attack(done.study, tables, scenario, ["linker"]) for scenario in scenarios]
    return [
        score.f1,
        merge_curve(merges.left, merges.right, merges.height, entities).best.f1,
        *(score.precision, summary.estimated_precision, score.recall, summary.estimated_recall),
        *(
            pairwise(rehearse(tables, Choices(scheme)).linkage.labels, entities).f1
            for scheme in OTHER_SCHEMES
        ),
        *(
            100 * statistics.fmean(audit.exposures[name].others for audit in audits)
            for name in (ATTACKS if audits else ())
        ),
    ]


def print_table(sets: Iterator[tuple[str, Parties]], attack_seeds: int) -> None:
    scores = ["F1", "Best cut", "Precision", "estimated", "Recall", "estimated"]
    scores += [f"`{scheme}` F1" for scheme in OTHER_SCHEMES]
    header = ["Set", *scores, *(f"{name} %" for name in ATTACKS if attack_seeds)]

    def line(name: str, row: list[float]) -> None:
        cells = [f"{value:.{3 if n < len(scores) else 2}f}" for n, value in enumerate(row)]
        print("|", " | ".join([name, *cells]), "|", flush=True)

    print("\n|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    rows = []
    for name, parties in sets:
        try:
            rows.append(figures(*parties, attack_seeds))
            line(name, rows[-1])
        except BloomlinkError as error:
            print(f"| {name} | refused: {error} |")
    if rows:
        line("mean", np.mean(rows, axis=0).tolist())
        table = 100 * np.array(rows)
        gap, error = table[:, 1] - table[:, 0], abs(table[:, 3] - table[:, 2])
        print(
            f"\nPoints of F1 below the best cut: {gap.mean():.1f} on average, {gap.max():.1f} at "
            f"worst. Estimated precision is off by {error.max():.1f} points at worst."
        )


def print_unrelated(names: Path | None, seed: int) -> None:
    print("\n| Two files of 100,000 that share no person | Rows linked |\n|---|---|")
    for households, words in (
        (Households.APART, "nor any household"),
        (Households.SPLIT, "but hold members of the same households"),
    ):
        for country in Country:
            recipe = Recipe((100_000, 100_000), country, 0, 0, households=households)
            labels = rehearse(invent(recipe, names, seed)[0]).linkage.labels
            linked = np.mean(np.bincount(labels)[labels] > 1)
            print(f"| {country.upper()}, {words} | {linked:.3%} |", flush=True)


def print_shapes(names: Path | None, seed: int) -> None:
    print("\n| Shape |", " | ".join(f"{n:,} people" for n in PEOPLE), "|\n|---|---|---|---|")
    errors, unreliable = [], 0
    for shape in SHAPES:
        cells = []
        for people in PEOPLE:
            recipe = Recipe(party_sizes(people=people, shapes=(shape,)), shapes=(shape,))
            tables, truth = invent(recipe, names, seed)
            entities = truth.entities({name: table.ids() for name, table in tables.items()})
            linkage = rehearse(tables).linkage
            true, summary = pairwise(linkage.labels, entities), linkage.summary
            errors.append(summary.estimated_precision - true.precision)
            errors.append(summary.estimated_recall - true.recall)
            unreliable += not summary.reliable
            cells.append(f"{true.f1:.3f}")
        print(f"| `{shape}` |", " | ".join(cells), "|", flush=True)
    worst = 100 * np.abs(errors).max()
    print(f"\nNot reliable: {unreliable} runs. An estimate is off by {worst:.1f} points at worst.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "tables", nargs="*", default=["labelled", "invented", "unrelated", "shapes"]
    )
    parser.add_argument("--data", type=Path, default=SHARED / "data")
    parser.add_argument("--names", type=Path, help="frequency tables for the invented people")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--attack-seeds", type=int, default=3, help="0 skips the attacks")
    given = parser.parse_args()
    if "labelled" in given.tables:
        print_table(labelled(given.data), given.attack_seeds)
    if "invented" in given.tables:
        sets = ((name, invent(r, given.names, given.seed)) for name, r in INVENTED.items())
        print_table(sets, 0)
    if "unrelated" in given.tables:
        print_unrelated(given.names, given.seed)
    if "shapes" in given.tables:
        print_shapes(given.names, given.seed)


if __name__ == "__main__":
    main()
