"""Loads the package of this file's name from the folder of the distribution bloomlink-owner.

The distribution bloomlink has the same two packages. Were they in the same place, installing one
distribution would overwrite the other's files, and removing it would delete them. Python prefers a
package to a module of the same name, so where both are installed, this file is never run.
"""

import runpy
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

_here = Path(__file__)
_spec = PathFinder.find_spec(_here.stem, [str(_here.with_name("bloomlink_owner_files"))])
if not (_spec and _spec.loader):
    raise ImportError("Files of bloomlink-owner are missing. Install it again.")
sys.modules[_here.stem] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules[_here.stem])
if __name__ == "__main__":
    runpy.run_module(_here.stem, run_name="__main__", alter_sys=True)
