"""Adds to bloomlink-owner the common package, the two loaders and Faker's lists of names."""

import json
import runpy
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FILES = "bloomlink_owner_files"
_COMMON = "bloomlink_common"
_COLUMNS = "bloomlink_owner/reading/columns"


class OwnerFiles(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("To develop Bloomlink, install the repository's root instead.")
        root, included = Path(self.root), build_data["force_include"]
        # A source distribution holds its own copy, and a checkout has it next door.
        common = root / _COMMON if (root / _COMMON).is_dir() else root.parent / "common" / _COMMON
        self._scratch = tempfile.TemporaryDirectory()
        if self.target_name == "sdist":
            included[str(common)] = _COMMON
            return
        included[str(common)] = f"{_FILES}/{_COMMON}"

        names = runpy.run_path(str(root / _COLUMNS / "faker_names.py"))
        lists = {scope: names["from_faker"](scope) for scope in names["SCOPES"]}
        faker = metadata.distribution("faker")
        licence = next(file for file in faker.files or () if file.name.startswith("LICENSE"))
        loader = (root / "wheel" / "loader.py").read_text("utf-8")
        made = {
            "bloomlink_owner.py": loader,
            f"{_COMMON}.py": loader,
            f"{_FILES}/{_COLUMNS}/{names['STORED']}": json.dumps(lists),
            f"{_FILES}/{_COLUMNS}/faker_names.txt": (
                f"The lists of names come from Faker {faker.version}.\n\n{licence.read_text()}"
            ),
        }
        for target, text in made.items():
            path = Path(self._scratch.name, Path(target).name)
            path.write_text(text, "utf-8")
            included[str(path)] = target

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
