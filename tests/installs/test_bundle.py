"""The offline bundle, installed as its own instructions say."""

import ast
import json
import os
import platform
import re
import subprocess
import sys
import zipfile
from hashlib import sha256

import pytest

from bloomlink_linker.service.launch import running_linker
from bloomlink_owner.reading.columns import faker_names
from tests.installs.jobs import ROOT, link_with_an_owner_here, ours, run

HERE = {"x86_64": "linux", "aarch64": "linux-arm", "arm64": "apple-silicon"}
WINDOWS_PYTHON = os.environ.get("BLOOMLINK_WINE_PYTHON")
NO_PIP_SETTINGS = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}


def unpacked(folder, target, *options):
    run(sys.executable, ROOT / "release/bundle.py", target, "--out", folder, *options)
    (archive,) = folder.glob("*.zip")
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)
    return archive.with_suffix("")


def install(bundle, *python):
    """Follow INSTALL.txt, and return the command line of the new environment's Python."""
    lines = re.findall(r"^    (.*)", (bundle / "INSTALL.txt").read_text(), re.MULTILINE)
    create, pip, _ = (line.replace("\\", "/").split() for line in lines)
    run(*python, *create[create.index("-m") :], cwd=bundle)
    wine = python[:-1]
    installed = [*wine, bundle / (pip[0] + ".exe" * len(wine))]
    run(*installed, *pip[1:], cwd=bundle, env=NO_PIP_SETTINGS)
    return installed


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    version = "{}.{}".format(*sys.version_info)
    return unpacked(tmp_path_factory.mktemp("dist"), HERE[platform.machine()], "--python", version)


@pytest.fixture(scope="module")
def python(bundle):
    return install(bundle, sys.executable)[0]


def test_the_bill_of_materials_is_valid_and_lists_every_wheel(bundle):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    text = (bundle / "bom.cdx.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    bom = json.loads(text)
    components = [bom["metadata"]["component"], *bom["components"]]
    wheels = {sha256(wheel.read_bytes()).hexdigest() for wheel in (bundle / "wheels").iterdir()}
    assert {each["hashes"][0]["content"] for each in components} == wheels
    names = {each["name"] for each in components}
    assert "numba" in names
    assert not names & {"scipy", "faker", "jinja2", "prometheus-client", "bloomlink"}


def test_the_owner_passes_its_selftest(python, tmp_path):
    assert "can take part" in run(python.with_name("owner"), "selftest", cwd=tmp_path)
    assert not python.with_name("linker").exists()


def test_the_owner_links_through_a_full_installations_service(python, tmp_path):
    owner = [python.with_name("owner")]
    with running_linker(tmp_path / "state"):
        link_with_an_owner_here(tmp_path, owner, ours("linker"), "invites")


def test_the_stored_names_are_fakers(python, tmp_path):
    code = f"from {faker_names.__name__} import *; print(ascii([*map(listed_names, SCOPES)]))"
    stored = ast.literal_eval(run(python, "-c", code, cwd=tmp_path))
    assert stored == [*map(faker_names.from_faker, faker_names.SCOPES)]


def test_a_changed_wheel_is_refused(bundle, python, tmp_path):
    (tmp_path / "wheels").mkdir()
    for wheel in (bundle / "wheels").iterdir():
        if wheel.name.startswith("bloomlink"):
            (tmp_path / "wheels" / wheel.name).write_bytes(wheel.read_bytes() + b"\0")
        else:
            (tmp_path / "wheels" / wheel.name).symlink_to(wheel)
    (tmp_path / "requirements.txt").write_bytes((bundle / "requirements.txt").read_bytes())
    again = [python, "-m", "pip", "install", "--force-reinstall", "-r", "requirements.txt"]
    done = subprocess.run(again, cwd=tmp_path, capture_output=True, text=True, env=NO_PIP_SETTINGS)
    assert done.returncode
    assert "DO NOT MATCH THE HASHES" in done.stderr


needs_wine = pytest.mark.skipif(not WINDOWS_PYTHON, reason="needs BLOOMLINK_WINE_PYTHON")


@needs_wine
def test_a_windows_owner_links_through_a_linker_here(tmp_path):
    wine, python = install(unpacked(tmp_path, "windows"), "wine", WINDOWS_PYTHON)
    owner = [wine, python.with_name("owner.exe")]
    assert "on Windows" in run(*owner, "selftest")
    with running_linker(tmp_path / "state"):
        link_with_an_owner_here(tmp_path, owner, ours("linker"), "invites")


@needs_wine
def test_a_windows_linker_links_offline(tmp_path):
    whole = unpacked(tmp_path, "windows", "--distribution", "bloomlink")
    wine, python = install(whole, "wine", WINDOWS_PYTHON)
    link_with_an_owner_here(tmp_path, ours("owner"), [wine, python.with_name("linker.exe")])
