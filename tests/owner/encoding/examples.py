"""Small studies and people for the tests of encoding."""

import csv
import random

import numpy as np
import polars as pl

from bloomlink_common.study.schema import Anchor, Field, Filter, Study
from bloomlink_common.study.vocabulary import Kind, Scheme
from bloomlink_common.study_file import save_study
from bloomlink_owner.schemes import Encoder

SECRET = bytes(range(200, 232))
PERSON = {
    "given": "marianne",
    "middle": "lucia rose",
    "family": "okonkwo",
    "parent": "ana de souza",
    "birth_date": "19870512",
    "sex": "f",
    "street": "1420 harbourroad",
    "unit": "4b",
    "postcode": "40170110",
    "place": "salvador",
    "region": "29",
    "birth_place": "recife",
    "phone": "7135550142",
    "email": "mo87@exampleorg",
    "identifier": "ab123456c",
    "text": "weaver",
}
FIELDS = {name: Field(name=name, kind=Kind(name)) for name in PERSON}
"""The kinds of 0.1.0, whose bits are pinned. The self-test pins those of every kind."""
WITH_FILTERS = [scheme for scheme in Scheme if scheme is not Scheme.ANCHORED]
WEIGHTS = {"given": 3, "family": 4, "birth_date": 4, "street": 2, "sex": 0.5}
ANCHORS = (
    Anchor(on=("given", "family", "birth_date"), compare=("street", "sex", "middle")),
    Anchor(on=("birth_date", "street", "given:initial"), compare=("given", "family", "sex")),
    Anchor(on=("email",)),
)


def study_of(scheme, *, weights=WEIGHTS, bits=1000, hashes=None, **settings):
    extra = {"rlb": {"sample": 0.4}, "diffused": {"xor": 4}}.get(scheme, {})
    extra |= {name: settings.pop(name) for name in ("sample", "xor") if name in settings}
    groups = {"abf": [{name: 1} for name in weights], "anchored": []}.get(scheme, [weights])
    defaults = {
        "id": "0123456789abcdef" * 2,
        "expected_rows": 1000,
        "fields": tuple(FIELDS.values()),
        "filters": [Filter(weights=group, bits=bits, hashes=hashes, **extra) for group in groups],
        "anchors": ANCHORS if Scheme(scheme).has_anchors else (),
    }
    return Study(scheme=scheme, **defaults | settings)


def frame_of(people):
    return pl.DataFrame(people, schema=dict.fromkeys(FIELDS, pl.String))


def variants(study, *changes, secret=SECRET):
    """The record of PERSON, and then one for each change to it."""
    return Encoder(study, secret).encode(frame_of([PERSON | change for change in ({}, *changes)]))


def ones(words):
    return np.bitwise_count(words).sum(axis=-1, dtype=int)


def invent(count, seed=0):
    """Rows of an owner's file, whose values are cleaned already."""
    generator = random.Random(seed)

    def name():
        return "".join(generator.choice("bdgklmprst") + generator.choice("aeiou") for _ in range(4))

    return [
        {
            "id": f"patient-{number:05}",
            "given": name(),
            "family": name(),
            "birth_date": "{}-{:02}-{:02}".format(
                *map(generator.randrange, (1930, 1, 2), (2020, 13, 29))
            ),
            "sex": generator.choice("fm"),
            "street": f"{generator.randrange(1, 999)} {name()}",
        }
        for number in range(count)
    ]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def owner_files(folder, study, rows):
    """The arguments of `owner encode`, less --out."""
    save_study(study, folder / "study.toml")
    (folder / "secret.key").write_bytes(SECRET)
    (folder / "secret.key").chmod(0o600)
    table = write_csv(folder / "a.csv", rows)
    return [table, "--study", folder / "study.toml", "--secret", folder / "secret.key"]
