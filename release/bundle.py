"""Builds a folder of wheels that installs with no network, with hashes and a bill of materials."""

import argparse
import email
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.tags import mac_platforms
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
SOURCES = {"bloomlink-owner": ROOT / "owner", "bloomlink": ROOT}
_GLIBC_MINOR = 28
"""The oldest for which NumPy and Numba have wheels: that of RHEL 8 and Debian 10."""


@dataclass(frozen=True)
class Platform:
    triple: str
    """uv's name for it."""
    tags: tuple[str, ...]
    """The wheel tags that it accepts, the best first."""
    scripts: str = "bloomlink/bin/"
    python: str = "python{}"


def _linux(machine: str) -> Platform:
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(_GLIBC_MINOR, 16, -1)]
    return Platform(f"{machine}-manylinux_2_{_GLIBC_MINOR}", (*tags, f"manylinux2014_{machine}"))


PLATFORMS = {
    "windows": Platform(
        "x86_64-pc-windows-msvc", ("win_amd64",), "bloomlink\\Scripts\\", python="py -{}"
    ),
    "linux": _linux("x86_64"),
    "linux-arm": _linux("aarch64"),
    "apple-silicon": Platform("aarch64-apple-darwin", tuple(mac_platforms((13, 0), "arm64"))),
}

_INSTRUCTIONS = """\
{name} {version} for {platform}, with 64-bit Python {python}

In this folder, with no network and no administrator's rights:

    {launcher} -m venv bloomlink
    {scripts}python -m pip install --no-compile -r requirements.txt

pip refuses any wheel whose SHA-256 is not the one in requirements.txt. Then check that this
machine encodes as every other does:

    {scripts}owner selftest

bom.cdx.json is the bill of materials, in CycloneDX format.
"""


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    sha256: str
    metadata: Message

    @classmethod
    def read(cls, path: Path) -> "Wheel":
        with zipfile.ZipFile(path) as archive:
            (entry,) = (
                name
                for name in archive.namelist()
                if name.endswith(".dist-info/METADATA") and name.count("/") == 1
            )
            metadata = email.message_from_string(archive.read(entry).decode())
        return cls(canonicalize_name(metadata["Name"]), metadata["Version"], sha256(path), metadata)

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    def component(self, *, own: bool) -> dict[str, Any]:
        """Bloomlink is in no registry, so its own wheel has no package URL."""
        return {
            "type": "application" if own else "library",
            "bom-ref": self.reference,
            "name": self.name,
            "version": self.version,
            "hashes": [{"alg": "SHA-256", "content": self.sha256}],
            "licenses": self._licences(),
        } | ({} if own else {"purl": f"pkg:pypi/{self.reference}"})

    def _licences(self) -> list[dict[str, Any]]:
        if expression := self.metadata["License-Expression"]:
            return [{"expression": expression}]
        names = [
            classifier.rpartition(" :: ")[2]
            for classifier in self.metadata.get_all("Classifier", [])
            if classifier.startswith("License ::")
        ] or self.metadata.get("License", "").splitlines()[:1]
        return [{"license": {"name": name}} for name in names]

    def requirements(self) -> set[str]:
        """The names of what it needs on any platform, with no extra."""
        listed = map(Requirement, self.metadata.get_all("Requires-Dist", []))
        return {canonicalize_name(each.name) for each in listed if "extra" not in str(each.marker)}


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def bill_of_materials(own: Wheel, others: list[Wheel]) -> dict[str, Any]:
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"component": own.component(own=True)},
        "components": [wheel.component(own=False) for wheel in others],
        "dependencies": [
            {
                "ref": wheel.reference,
                "dependsOn": [each.reference for each in others if each.name in needed],
            }
            for wheel in (own, *others)
            for needed in [wheel.requirements()]
        ],
    }


def gather(source: Path, platform: Platform, python: str, extras: list[str], wheels: Path) -> None:
    """Build the distribution's wheel, and download those of all that it needs.

    uv chooses them, because pip would judge conditions such as "only on Windows" by this machine.
    """
    pins = wheels.with_name("pins.txt")
    _run("uv", "build", "--wheel", "--no-create-gitignore", "--out-dir", wheels, source)
    _run(
        *("uv", "pip", "compile", source / "pyproject.toml", "--output-file", pins),
        *("--python-platform", platform.triple, "--python-version", python),
        *("--only-binary", ":all:", *(f"--extra={extra}" for extra in extras)),
    )
    _run(
        *("pip", "download", "--no-deps", "--requirement", pins, "--dest", wheels),
        *("--only-binary", ":all:", "--python-version", python),
        *(f"--platform={tag}" for tag in platform.tags),
    )
    pins.unlink()


def _run(tool: str, *arguments: object) -> None:
    if subprocess.run([sys.executable, "-m", tool, "--quiet", *map(str, arguments)]).returncode:
        sys.exit(f"Error: {tool} failed, and no bundle was made. Its message is above.")


def build(name: str, platform: str, python: str, extras: list[str], out: Path) -> Path:
    """Write the bundle as a zip file in `out`."""
    target = PLATFORMS[platform]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "bundle")
        gather(SOURCES[name], target, python, extras, folder / "wheels")
        wheels = [Wheel.read(path) for path in sorted((folder / "wheels").glob("*.whl"))]
        (own,) = (wheel for wheel in wheels if wheel.name == name)
        pins = [f"{each.name}=={each.version} --hash=sha256:{each.sha256}" for each in wheels]
        options = ["--no-index", "--find-links wheels", "--require-hashes"]
        bom = bill_of_materials(own, [wheel for wheel in wheels if wheel is not own])
        texts = {
            "requirements.txt": "\n".join([*options, *pins, ""]),
            "bom.cdx.json": json.dumps(bom, indent=2),
            "INSTALL.txt": _INSTRUCTIONS.format(
                name=name,
                version=own.version,
                platform=platform,
                python=python,
                launcher=target.python.format(python),
                scripts=target.scripts,
            ),
        }
        for file, text in texts.items():
            (folder / file).write_text(text, "utf-8")
        stem = "-".join([name, own.version, *extras, platform, f"py{python}"])
        with zipfile.ZipFile(draft := Path(scratch, "draft.zip"), "w") as zipped:
            for path in sorted(folder.rglob("*")):  # wheels are compressed already
                zipped.write(path, stem / path.relative_to(folder))
        out.mkdir(parents=True, exist_ok=True)
        archive = Path(shutil.move(draft, out / f"{stem}.zip"))
    Path(f"{archive}.sha256").write_text(f"{sha256(archive)}  {archive.name}\n")
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platform", choices=PLATFORMS)
    parser.add_argument("--python", default="3.11", help="The version on the target machine.")
    parser.add_argument("--distribution", choices=SOURCES, default="bloomlink-owner")
    parser.add_argument("--extra", action="append", default=[], choices=["readers"])
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    given = parser.parse_args()
    archive = build(given.distribution, given.platform, given.python, given.extra, given.out)
    print(f"Wrote {archive}. Tell its recipient, by another route, its SHA-256: {sha256(archive)}")


if __name__ == "__main__":
    main()
