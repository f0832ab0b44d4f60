"""Today's commands open the files that 0.1.0's owners, linker and lab stored."""

import json
from pathlib import Path

import numpy as np
import pytest

from bloomlink_common.study_file import load_study
from bloomlink_common.v1.streams_pb2 import UploadFrame
from tests.released.freeze import STUDIES
from tests.released.samples import SECRET, both, f1, links, rows, run

pytestmark = pytest.mark.usefixtures("stored")
TABLES = "people/us/a.csv people/us/b.csv"
TRUTH = "--truth people/us/truth.csv"


def upload(stem):
    """An encoded file's header, and the words of each row ID, read as docs/formats.md says."""
    content, frames = Path(f"{stem}.enc").read_bytes()[8:], []
    while content:
        end = 4 + int.from_bytes(content[:4], "little")
        frames.append(UploadFrame.FromString(content[4:end]))
        content = content[end:]
    header, words = frames[0].header, {}
    for frame in frames[1:-1]:
        handles = np.frombuffer(frame.batch.handles, np.uint8).reshape(-1, 16)
        records = np.frombuffer(frame.batch.words, "<u8").reshape(-1, header.width)
        words |= {h.tobytes().hex(): r.tolist() for h, r in zip(handles, records, strict=True)}
    return header, {row: words[handle] for row, handle in rows(f"{stem}.ids").items()}


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_gives_the_same_digests_and_bits(name):
    table = f"people/{STUDIES[name][0]}/b.csv"
    run(f"owner encode {table} --study studies/{name}/study.toml {SECRET} --out b.enc")
    (header, words), (old_header, old_words) = upload("b"), upload(f"studies/{name}/b")
    for part in ("study_digest", "key_check", "probe_digest", "width", "segment_bits"):
        assert getattr(header, part) == getattr(old_header, part), part
    assert words.keys() == old_words.keys()
    # An anchor whose key is now withheld as common differs. Nothing else may.
    segments, withheld = load_study(Path(f"studies/{name}/study.toml")).segments, []
    for row, record in words.items():
        same = [record[s.words] == old_words[row][s.words] for s in segments]
        sent = {s.source: own for s, own in zip(segments, same, strict=True) if s.kind == "key"}
        assert same == [
            sent.get(s.source, True) or own for s, own in zip(segments, same, strict=True)
        ]
        withheld += [not own for own in sent.values()]
    assert sum(withheld) <= 0.05 * len(withheld)


@pytest.mark.parametrize("name", ["xor", "clk", "rlb", "abf"])
def test_uploads_link_as_well_as_they_did(name):
    folder = f"studies/{name}"
    run(f"linker link {folder}/a.enc {folder}/b.enc --study {folder}/study.toml --out again")
    for party in "ab":
        result = f"--result again/{party}.result --ids {folder}/{party}.ids"
        run(f"owner fetch {result} --out {party}.csv")
    assert f1(both("{}.csv")) >= f1(both(folder + "/{}.clusters.csv")) - 0.03


def test_a_profile_drafts_a_study_that_encodes():
    run("owner init people/wide/a.csv studies/every_field/b.profile --out study.toml")
    printed = run(f"owner encode people/wide/b.csv --study study.toml {SECRET} --out b.enc")
    assert "email" in printed
    assert len(rows("b.ids")) == 60


def test_key_pairs_open_the_sealed_secret_and_seal_it_again():
    a, b = (Path(f"keys/{party}.fingerprint").read_text() for party in "ab")
    run(f"owner secret open keys/secret.sealed --key keys/b.private --fingerprint {a} --out b.key")
    run(
        f"owner secret seal b.key --key keys/b.private --to keys/a.public --fingerprint {a} --out s"
    )
    run(f"owner secret open s --key keys/a.private --fingerprint {b} --out a.key")
    assert Path("a.key").read_bytes() == Path("keys/secret.key").read_bytes()


def test_a_result_gives_the_same_cluster_ids():
    folder = "studies/diffused"
    run(f"owner fetch --result {folder}/results/a.result --ids {folder}/a.ids --out a.csv")
    assert rows("a.csv") == rows(f"{folder}/a.clusters.csv")


@pytest.mark.parametrize("name", ["diffused", "clk"])
def test_a_linkers_folder_is_cut_again_into_the_same_clusters(name):
    folder = f"studies/{name}"
    run(f"linker recut {folder}/results --out again")
    for party in "ab":
        result = f"--result again/{party}.result --ids {folder}/{party}.ids"
        run(f"owner fetch {result} --out {party}.csv")
    assert links(both("{}.csv")) == links(both(folder + "/{}.clusters.csv"))
    assert Path("again/report.html").exists()


@pytest.mark.parametrize("folder", ["rehearsal", "integrate/learned", "integrate/paper"])
def test_a_labs_folder_is_evaluated_with_its_dendrogram(folder):
    found = json.loads(run(f"bloomlink evaluate {folder} {TRUTH} --json"))
    assert found["pairs"]["f1"] == pytest.approx(f1(both(folder + "/{}.csv")))
    assert found["best_cut"]["f1"] >= found["pairs"]["f1"]


@pytest.mark.parametrize(("name", "threshold"), [("learned", 0.999), ("paper", 1)])
def test_an_integration_is_cut_again_drawn_and_extended(name, threshold):
    folder = f"integrate/{name}"
    before = both(folder + "/{}.csv")
    run(f"bloomlink recut {folder} --threshold {threshold} --out again")
    assert links(both("again/{}.csv")) == links(both(folder + "-recut/{}.csv"))

    first, second = min(links(before))
    run(f"bloomlink dendrogram {folder} --cluster {before[first]} --out cluster.svg")
    assert all(row in Path("cluster.svg").read_text() for row in (first, second))

    run(f"bloomlink integrate {TABLES} people/us/c.csv --earlier {folder} --out more")
    after = both("more/{}.csv")
    assert sum(after[row] == before[row] for row in before) >= 0.95 * len(before)
    assert f1(after | rows("more/c.csv")) >= f1(before) - 0.05
