"""Exchange with the real clkhash and anonlink, which live in an environment of their own."""

import base64
import csv
import json
import os
import subprocess

import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.engines.embedded.clkhash_files import load_clkhash_files
from tests.commands import fail, succeed
from tests.owner.encoding.examples import invent, owner_files, study_of, write_csv

PEER = os.environ.get("BLOOMLINK_ANONLINK_PYTHON")
needs_peer = pytest.mark.skipif(not PEER, reason="needs BLOOMLINK_ANONLINK_PYTHON")

CLKHASH = """
import json, sys
from clkhash import clk, schema, serialization
table, settings = open(sys.argv[1], encoding="utf-8"), schema.from_json_file(open(sys.argv[2]))
clks = clk.generate_clk_from_csv(table, sys.argv[3], settings, progress_bar=False)
print(json.dumps({"clks": list(map(serialization.serialize_bitarray, clks))}))
"""
ANONLINK = """
import json, sys, anonlink
from clkhash.serialization import deserialize_bitarray
files = [list(map(deserialize_bitarray, json.load(open(path))["clks"])) for path in sys.argv[1:]]
dice = anonlink.similarities.dice_coefficient
pairs = anonlink.candidate_generation.find_candidate_pairs(files, dice, 0.85)
print(json.dumps([sorted(group) for group in anonlink.solving.greedy_solve(pairs)]))
"""
BIGRAMS = {"type": "ngram", "n": 2}
PHRASE = "correct hørse"


def peer(script, *arguments):
    done = subprocess.run([PEER, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def feature(name, form, comparison, strategy, **more):
    hashing = {"comparison": comparison, "strategy": strategy, **more}
    return {"identifier": name, "format": form, "hashing": hashing}


def schema_of(hashing=None, **settings):
    text, some = {"type": "string"}, {"bitsPerFeature": 101}
    more = {"hash": hashing} if hashing else {}
    numeric = {"type": "numeric", "thresholdDistance": 2.5, "resolution": 3}
    features = [
        {"identifier": "id", "ignored": True},
        feature("given", text | {"encoding": "utf-16"}, BIGRAMS, {"bitsPerToken": 9}, **more),
        feature("family", text, {"type": "ngram", "n": 3, "positional": True}, some, **more),
        feature(
            "birth_date", {"type": "date", "format": "%Y-%m-%d"},
            {"type": "ngram", "n": 1, "positional": True}, some,
            missingValue={"sentinel": "?", "replaceWith": ""}, **more,
        ),
        feature(
            "sex", {"type": "enum", "values": ["f", "m"]}, {"type": "exact"}, {"bitsPerToken": 40},
            missingValue={"sentinel": "N/A"}, **more,
        ),
        feature("street", text | {"pattern": "(?s).*"}, BIGRAMS, {"bitsPerFeature": 7}, **more),
        feature("age", {"type": "integer", "minimum": -99}, numeric, {"bitsPerToken": 2}, **more),
        feature("kg", text, numeric | {"fractional_precision": 1}, {"bitsPerToken": 2}, **more),
    ]  # fmt: skip
    settings = {"l": 1024, "kdf": {"type": "HKDF"}} | settings
    return {"version": 3, "clkConfig": settings, "features": features}


def people(count=150):
    rows = [
        row | {"age": f" {n % 90 - 9:03}", "kg": str(n * 0.85 - 9)}
        for n, row in enumerate(invent(count))
    ]
    rows[0] |= {"given": "王伟", "family": " O'Brien ", "street": 'a, "b"\r\nc', "kg": "70"}
    rows[1] |= {"given": "", "birth_date": "?", "sex": "N/A", "kg": ""}
    return rows


def arguments(folder, schema, rows, name="a"):
    (folder / "schema.json").write_text(json.dumps(schema))
    (folder / "secret.txt").write_text(PHRASE + "\n", encoding="utf-8")
    return (
        "owner", "encode", write_csv(folder / f"{name}.csv", rows),
        "--clkhash-schema", folder / "schema.json", "--secret", folder / "secret.txt",
        "--out", folder / f"{name}.json",
    )  # fmt: skip


KDF = {"type": "HKDF", "hash": "SHA512", "keySize": 33, "salt": "c2FsdA==", "info": "aW5mbw=="}
SCHEMAS = {
    "blake": schema_of(),
    "blake, folded": schema_of(l=256, xor_folds=2, kdf=KDF),
    "folds that clkhash ignores": schema_of(xorFolds=1),
    "double": schema_of({"type": "doubleHash"}, l=1001, xor_folds=1),
    "double, not singular": schema_of({"type": "doubleHash", "prevent_singularity": True}, l=300),
}


@needs_peer
@pytest.mark.parametrize("name", SCHEMAS)
def test_a_clkhash_schema_gives_the_bits_of_clkhash(tmp_path, name):
    succeed(*arguments(tmp_path, SCHEMAS[name], people()))
    theirs = peer(CLKHASH, tmp_path / "a.csv", tmp_path / "schema.json", PHRASE)
    assert json.loads((tmp_path / "a.json").read_text()) == theirs


def test_exchange_says_which_checks_it_lacks_and_writes_no_map(tmp_path):
    assert "without Bloomlink's checks" in succeed(*arguments(tmp_path, schema_of(), people(3)))
    assert len(json.loads((tmp_path / "a.json").read_text())["clks"]) == 3
    assert not (tmp_path / "a.ids").exists()


@pytest.mark.parametrize(
    ("schema", "change", "cause"),
    [
        (schema_of(), {"birth_date": "private"}, "Row 3 of"),
        (schema_of(), {"sex": "private"}, "column sex"),
        (schema_of(l=1000), {}, "power of two"),
        (schema_of(l=1 << 30), {}, "clkConfig.l"),
        (schema_of() | {"version": 2}, {}, "version 3"),
        (schema_of() | {"features": schema_of()["features"][1:]}, {}, "first line: given,"),
    ],
)
def test_what_clkhash_refuses_is_refused_without_quoting_a_cell(tmp_path, schema, change, cause):
    rows = people(3)
    rows[2] |= change
    message = fail(*arguments(tmp_path, schema, rows))
    assert cause in message
    assert "private" not in message.replace(str(tmp_path), "")
    assert not (tmp_path / "a.json").exists()


@needs_peer
@pytest.mark.parametrize(("scheme", "bits"), [("clk", 1024), ("clk", 500), ("rlb", 1000)])
def test_anonlink_links_what_export_writes(tmp_path, scheme, bits):
    rows, ids = invent(60), []
    typed = [row | {"family": row["family"] + "x"} for row in rows]
    for name, table in (("a", rows), ("b", typed)):
        files = owner_files(tmp_path, study_of(scheme, bits=bits), table)
        succeed("owner", "encode", *files, "--out", tmp_path / f"{name}.enc")
        succeed("owner", "export", tmp_path / f"{name}.enc", "--out", tmp_path / f"{name}.json")
        ids.append((tmp_path / f"{name}.ids").read_text().split()[1:])
    groups = peer(ANONLINK, tmp_path / "a.json", tmp_path / "b.json")
    assert len(groups) == len(rows)
    assert all(ids[0][a].split(",")[0] == ids[1][b].split(",")[0] for (_, a), (_, b) in groups)


@needs_peer
def test_the_linker_links_a_file_of_clkhash_with_one_of_ours(tmp_path):
    rows = people(300)
    typed = [row | {"family": row["family"] + "x"} for row in rows[199::-1]]
    succeed(*arguments(tmp_path, schema_of(), rows))
    theirs = peer(CLKHASH, write_csv(tmp_path / "b.csv", typed), tmp_path / "schema.json", PHRASE)
    (tmp_path / "b.json").write_text(json.dumps(theirs))
    files = tmp_path / "a.json", tmp_path / "b.json"
    assert "no study digest" in succeed("linker", "link", *files, "--clkhash", "--out", tmp_path)
    a, b = (
        [row["cluster_id"] for row in csv.DictReader(path.read_text().splitlines())]
        for path in (tmp_path / "a.clusters.csv", tmp_path / "b.clusters.csv")
    )
    # Row 1 has no given name or birth date, so it could as well be a relative.
    assert b[:198] + b[199:] == a[199:1:-1] + a[:1]
    assert len(set(a)) == 300


def test_the_linker_reads_the_first_bit_of_a_clkhash_filter_as_bit_zero(tmp_path):
    content = base64.b64encode(b"\x80" + bytes(7) + b"\x40").decode()
    (tmp_path / "a.json").write_text(json.dumps({"clks": [content]}))
    assert load_clkhash_files({"a": tmp_path / "a.json"}).words.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "content",
    ["", "[]", '{"clks": []}', '{"clks": [1]}', '{"clks": ["!"]}', '{"clks": ["AA=="]}',
     '{"clks": ["AAAAAA==", "AAAAAAA="]}', '{"clks": ["AAAAAAA="]}'],
)  # fmt: skip
def test_the_linker_refuses_a_malformed_or_mismatched_clkhash_file(tmp_path, content):
    (tmp_path / "a.json").write_text('{"clks": ["AQAAAA=="]}')
    (tmp_path / "b.json").write_text(content)
    with pytest.raises(BloomlinkError, match=r"b\.json"):
        load_clkhash_files({name: tmp_path / f"{name}.json" for name in "ab"})
