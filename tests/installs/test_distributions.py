"""Both distributions outside the checkout: from a wheel, from a git URL, and side by side."""

import sys

import pytest

from tests.installs.jobs import ROOT, link_with_an_owner_here, ours, run

UV = (sys.executable, "-m", "uv")
FOLDERS = {"bloomlink": ".", "bloomlink-owner": "owner"}


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """Each is built from its source distribution, so that this is tested too."""
    found = {}
    for name, folder in FOLDERS.items():
        run(*UV, "build", "--out-dir", out := tmp_path_factory.mktemp(name), ROOT / folder)
        (found[name],) = out.glob("*.whl")
    return found


def environment(folder, *requirements):
    run(*UV, "venv", "--python", sys.executable, folder / "env")
    for requirement in requirements:
        run(*UV, "pip", "install", "--python", folder / "env", requirement)
    return folder / "env" / "bin"


@pytest.mark.parametrize("name", FOLDERS)
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_a_distribution_runs_the_main_job(name, route, wheels, tmp_path):
    url = f"git+{ROOT.as_uri()}" + ("#subdirectory=owner" if name == "bloomlink-owner" else "")
    scripts = environment(tmp_path, wheels[name] if route == "wheel" else f"{name} @ {url}")
    linker = [scripts / "linker"] if name == "bloomlink" else ours("linker")
    link_with_an_owner_here(tmp_path, [scripts / "owner"], linker)


@pytest.mark.parametrize("removed", FOLDERS)
def test_removing_one_distribution_leaves_the_others_packages_whole(removed, wheels, tmp_path):
    scripts = environment(tmp_path, *(wheels[name] for name in sorted(FOLDERS, key=removed.__eq__)))
    assert "selftest" in run(scripts / "owner", "--help")
    run(*UV, "pip", "uninstall", "--python", tmp_path / "env", removed)
    assert "can take part" in run(scripts / "python", "-m", "bloomlink_owner", "selftest")
    if removed == "bloomlink-owner":
        assert "recut" in run(scripts / "linker", "--help")
