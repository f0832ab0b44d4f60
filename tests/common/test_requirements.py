"""What pyproject.toml allows must work. `make demo-oldest` runs the oldest of everything."""

import tomllib
from pathlib import Path

import numba
from packaging.requirements import Requirement

from bloomlink_common import __version__
from bloomlink_common.v1.linker_pb2_grpc import GRPC_GENERATED_VERSION

PROJECT, OWNER = (
    tomllib.loads((Path(__file__).parents[2] / name).read_text())["project"]
    for name in ("pyproject.toml", "owner/pyproject.toml")
)
ALLOWED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}


def test_no_grpcio_is_allowed_that_the_stubs_refuse():
    assert str(ALLOWED["grpcio"]) == f">={GRPC_GENERATED_VERSION}"


def test_no_numba_is_allowed_whose_internals_are_untested():
    major, minor = numba.version_info.short
    assert f"{major}.{minor + 1}" not in ALLOWED["numba"]


def test_both_distributions_have_the_version_that_the_commands_show():
    assert PROJECT["version"] == OWNER["version"] == __version__


def test_the_owners_distribution_allows_the_same_releases():
    assert set(OWNER["dependencies"]) < set(PROJECT["dependencies"])
    assert OWNER["requires-python"] == PROJECT["requires-python"]
    assert OWNER["optional-dependencies"].items() <= PROJECT["optional-dependencies"].items()
