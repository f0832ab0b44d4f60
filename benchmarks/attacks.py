"""The attack tables of docs/threat-model.md, as Markdown.

python benchmarks/attacks.py [weak] [default] [million] [rejected] [--shared ../shared]
python benchmarks/attacks.py shapes [--shape NAME]... [--people N]...
python benchmarks/attacks.py owner

Each figure is the percentage of the other people that an attack re-identified, averaged over the
seeds; those for relatives and for a name or date alone are the worst attack's. It exits with an
error if the default passes a limit, a weak scheme holds out or an owner's probe leaks.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bloomlink.attacks import ATTACKS, Audit, Scenario, attack
from bloomlink.attacks.owner_probes import PROBES
from bloomlink.evaluation import read_truth
from bloomlink.rehearsal.protocol import rehearsal_study
from bloomlink.synth import SHAPES, Country, Households, Recipe, party_sizes, synthesise
from bloomlink_common.study.schema import Anchor, Field, Filter, Study
from bloomlink_common.study.vocabulary import Kind, Scheme
from bloomlink_owner.drafting import Choices, describe
from bloomlink_owner.reading import Table, open_table

LIMIT = 0.01
GROUP_LIMIT = 0.03
KEY_LIMIT, GROUP_KEY_LIMIT = 0.07, 0.15
"""The shares of everyone, and of a marked group, who may share a key with another person."""
DEFAULT = "default"
SUBSETS = "subsets of three, XOR of 2"
XORS = {f"--xor {xor}": xor for xor in (4, 6)}
HOME_ANCHOR = "default, plus an anchor on family + street"
GROUPS = (
    {"given": 0.9, "sex": 0.1},
    {"family": 1.0},
    {"birth_date": 1.0},
    {"street": 0.6, "postcode": 0.4},
)


@dataclass(frozen=True)
class Case:
    scheme: str
    country: Country
    rows: int
    register: int = 0
    """0 for exactly the people who have a row, which suits the attacker best."""
    attacks: tuple[str, ...] = tuple(ATTACKS)
    households: Households = Households.MIXED
    floors: tuple[tuple[str, float], ...] = ()
    """What the attacks that suit a weak scheme must reach."""


MOST = (("profiles", 0.5), ("graph", 0.5), ("tokens", 0.5))
CASES = {
    "weak": [
        Case("abf", Country.US, 5_000, 30_000, floors=(("frequency", 0.5),)),
        Case("clk", Country.US, 5_000, 30_000, floors=MOST),
        Case("rlb", Country.US, 5_000, 30_000, floors=(("profiles", 0.5), ("tokens", 0.5))),
        Case(SUBSETS, Country.US, 5_000, 30_000, floors=(("profiles", 0.85),)),
    ],
    "default": [
        Case(DEFAULT, country, rows, register)
        for rows, register in ((5_000, 30_000), (5_000, 0), (200_000, 0))
        for country in Country
    ],
    "million": [Case(DEFAULT, c, 1_000_000, attacks=("frequency",)) for c in Country],
    "rejected": [
        *(Case(name, c, 5_000, 30_000, ("profiles",)) for name in XORS for c in Country),
        Case(HOME_ANCHOR, Country.US, 5_000, 30_000, ("profiles",), Households.SPLIT),
    ],
}


def study_for(scheme: str, tables: dict[str, Table]) -> Study:
    if scheme == HOME_ANCHOR:
        study = study_for(DEFAULT, tables)
        home = Anchor(on=("family", "street"), compare=("given", "birth_date", "sex"))
        return Study(**study.model_dump() | {"anchors": (*study.anchors, home)})
    if scheme != SUBSETS:
        named = {DEFAULT: Choices()} | {name: Choices(xor=xor) for name, xor in XORS.items()}
        choices = named.get(scheme) or Choices(Scheme(scheme))
        profiles = {name: describe(table) for name, table in tables.items()}
        return rehearsal_study(profiles, choices, tables)
    return Study(
        id="0" * 32,
        scheme=Scheme.DIFFUSED,
        expected_rows=sum(table.rows for table in tables.values()),
        fields=tuple(Field(name=name, kind=Kind(name)) for group in GROUPS for name in group),
        filters=tuple(
            Filter(weights=one | two | three, bits=512, xor=2)
            for one, two, three in itertools.combinations(GROUPS, 3)
        ),
    )


def invented(case: Case, names: Path | None, seed: int) -> Audit:
    sizes = (case.rows // 2,) * 2
    made = synthesise(
        Recipe(
            sizes,
            case.country,
            households=case.households,
            register=case.register,
            names=names,
            seed=seed,
        )
    )
    tables = {name: open_table(frame) for name, frame in made.parties.items()}
    scenario = Scenario(
        read_truth(made.truth), open_table(made.register), made.households, 1_000, seed=seed
    )
    return attack(study_for(case.scheme, tables), tables, scenario, case.attacks)


def mean(audits: list[Audit], name: str, measure: str = "others") -> float:
    return statistics.fmean(getattr(audit.exposures[name], measure) or 0 for audit in audits)


def table_row(population: str, scheme: str, audits: list[Audit], seconds: float) -> str:
    first = audits[0]
    shares = [f"{100 * mean(audits, n):.2f}" if n in first.exposures else "" for n in ATTACKS]
    shares.append(f"{100 * statistics.fmean(audit.together.others for audit in audits):.2f}")
    worst = [
        f"{100 * max(mean(audits, name, measure) for name in first.exposures):.2f}"
        for measure in ("relatives", "partly")
    ]
    sizes = [f"{count:,}" for count in (first.rows, first.register, first.known)]
    return f"| {' | '.join([scheme, population, *sizes, *shares, *worst])} | {seconds:.0f} |"


def faults(case: Case, audits: list[Audit]) -> Iterator[str]:
    for name, floor in case.floors:
        if mean(audits, name) < floor:
            yield f"{name} is too weak against {case.scheme}"
    for name in case.attacks if case.scheme == DEFAULT else ():
        if mean(audits, name) > LIMIT:
            yield f"{name} passes the limit on {case.rows:,} {case.country} rows"


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def linker_table(cases: list[Case], names: Path | None, most_seeds: int) -> Iterator[str]:
    """Print a table, and yield its faults."""
    columns = ["Scheme", "Population", "Rows", "Register", "Known", *map(str.title, ATTACKS)]
    print_header(*columns, "Together", "Relatives", "Name or date alone", "CPU s")
    for case in cases:
        start = time.process_time()
        seeds = most_seeds if case.scheme == DEFAULT and case.rows <= 5_000 else 1
        audits = [invented(case, names, seed) for seed in range(seeds)]
        seconds = (time.process_time() - start) / seeds
        print(table_row(case.country.upper(), case.scheme, audits, seconds), flush=True)
        yield from faults(case, audits)


def shapes_table(shapes: list[str], sizes: list[int], names: Path | None) -> Iterator[str]:
    """The default, with the files' own people as the register."""
    print_header("Shape", "People", "Group", "Re-identified", "Share a key")
    for shape, people in itertools.product(shapes, sizes):
        rows = party_sizes(people=people, shapes=(shape,))
        made = synthesise(Recipe(rows, names=names, shapes=(shape,)))
        tables = {name: open_table(frame) for name, frame in made.parties.items()}
        scenario = Scenario(read_truth(made.truth), seed=0)
        audit = attack(study_for(DEFAULT, tables), tables, scenario, ["linker"])
        for group, own in [("", audit.everyone), *audit.groups.items()]:
            found, sharing = own.re_identified or 0, own.share_a_key or 0
            figures = f"{100 * found:.2f} | {100 * sharing:.1f}"
            print(f"| {shape} | {people:,} | {group or 'everyone'} | {figures} |", flush=True)
            limit, key_limit = (GROUP_LIMIT, GROUP_KEY_LIMIT) if group else (LIMIT, KEY_LIMIT)
            if found > limit or sharing > key_limit:
                yield f"{shape} at {people:,} passes a limit for {group or 'everyone'}"


def owner_table(names: Path | None) -> Iterator[str]:
    """Each probe's percentage joined, for people who are held and for those who are not."""
    print_header("Scheme", "Population", *map(str.title, PROBES))
    cases = [(DEFAULT, Country.US), (DEFAULT, Country.BR), ("clk", Country.US), ("abf", Country.US)]
    for scheme, country in cases:
        probes = invented(Case(scheme, country, 10_000, attacks=("owner",)), names, 0).probes
        cells = [f"{100 * own.held:.0f} / {100 * own.not_held:.0f}" for own in probes.values()]
        print(f"| {' | '.join([scheme, country.upper(), *cells])} |", flush=True)
        yield from (f"{name} leaks under {scheme}" for name, own in probes.items() if own.leaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*CASES, "shapes", "owner"])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--seeds", type=int, default=5, help="For the default's small cases.")
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--people", action="append", type=int)
    options = parser.parse_args()
    names = options.shared / "names" if options.shared.is_dir() else None
    found: list[str] = []
    for part in options.parts:
        if part == "shapes":
            found += shapes_table(options.shape or list(SHAPES), options.people or [10_000], names)
        elif part == "owner":
            found += owner_table(names)
        else:
            found += linker_table(CASES[part], names, options.seeds)
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
