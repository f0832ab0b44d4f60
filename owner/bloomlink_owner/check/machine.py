"""Whether this machine and its libraries encode invented records as every other does."""

import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Anchor, Field, Filter, Study
from bloomlink_common.study.vocabulary import Kind, Scheme
from bloomlink_owner.encoding import encode_file
from bloomlink_owner.reading import open_table
from bloomlink_owner.secret import SECRET_BYTES, Secret
from bloomlink_owner.uploads.probe import probe_digest, probe_records

_EXPECTED = {
    Scheme.ANCHORED: "7859e5af43eb8b03b62b414dfe93c05f",
    Scheme.DIFFUSED: "d5da422dd6c704019477ee0ef13c8b41",
    Scheme.CLK: "475ed56381041c6a62bde0134fe6ef74",
    Scheme.RLB: "e990c345dd1e3d3662daa9ceed56bcd4",
    Scheme.ABF: "b3da00f97737d0476861485312386d84",
}
"""Each probe digest's start. It changes only with the encoding version, or a new kind."""
_LOADED_LATER = ("bitarray", "fastexcel", "grpc", "rapidfuzz.process")
"""Compiled libraries that encoding a CSV file may not load."""


def check_machine() -> Iterator[str]:
    """A line for each check as it passes. The first that fails is raised."""
    secret = Secret(bytes(range(SECRET_BYTES)))
    for scheme in Scheme:
        if not probe_digest(probe_study(scheme), secret).hex().startswith(_EXPECTED[scheme]):
            raise BloomlinkError(
                f"This installation encodes the test records differently under {scheme}, so its "
                "files would not link. Install the bundle again, into a new environment."
            )
        yield f"{scheme}: the test records give the expected bits"

    study = probe_study(Scheme.ANCHORED)
    with tempfile.TemporaryDirectory() as folder:
        probe_records(study).write_csv(table := Path(folder, "test.csv"))
        encode_file(open_table(table), study, secret, table.with_suffix(".enc"))
    yield "files: a CSV file is read, encoded and written"

    for library in _LOADED_LATER:
        import_module(library)
    yield "libraries: those for Excel and for the network load"


def probe_study(scheme: Scheme) -> Study:
    """A study in which a field of every kind decides some bits."""
    names = [kind.value for kind in Kind]
    weights = dict.fromkeys(names, 1.0)
    filters = {
        Scheme.ANCHORED: [],
        Scheme.DIFFUSED: [Filter(weights=weights, bits=1024, xor=4)],
        Scheme.CLK: [Filter(weights=weights, bits=1024)],
        Scheme.RLB: [Filter(weights=weights, bits=1024, sample=0.5)],
        Scheme.ABF: [Filter(weights={name: 1}, bits=128) for name in names],
    }
    anchors = (
        Anchor(on=("given", "family", "birth_date"), compare=tuple(names)),
        Anchor(on=("given:initial", "birth_date", "street"), nicknames="given"),
    )
    return Study(
        id="0" * 32,
        scheme=scheme,
        expected_rows=4,
        fields=tuple(Field(name=kind.value, kind=kind) for kind in Kind),
        filters=tuple(filters[scheme]),
        anchors=anchors if scheme.has_anchors else (),
    )
