"""What pyproject.toml allows must work. `make demo-oldest` runs the oldest of everything."""

import tomllib
from pathlib import Path

import numba
from packaging.requirements import Requirement

from bloomlink_common.v1.linker_pb2_grpc import GRPC_GENERATED_VERSION

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
ALLOWED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}


def test_no_grpcio_is_allowed_that_the_stubs_refuse():
    assert str(ALLOWED["grpcio"]) == f">={GRPC_GENERATED_VERSION}"


def test_no_numba_is_allowed_whose_internals_are_untested():
    major, minor = numba.version_info.short
    assert f"{major}.{minor + 1}" not in ALLOWED["numba"]
