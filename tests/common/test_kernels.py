"""Kernels load without the compiler, and work done ahead keeps its order and its bounds."""

import itertools
import os
import subprocess
import sys

import pytest

from bloomlink_common.runtime.kernels import ahead, drain

PROGRAM = """
import sys
from bloomlink_common.runtime.kernels import kernel

@kernel
def doubled(number):
    return 2 * number

print(doubled(21), "numba.np.linalg" in sys.modules)
"""


def test_a_cached_kernel_runs_without_the_compilers_libraries(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    line = [sys.executable, tmp_path / "program.py"]
    printed = [subprocess.check_output(line, text=True).split() for _ in range(2)]
    assert printed == [["42", "True"], ["42", "False"]]


def test_a_kernel_is_compiled_again_when_anything_that_it_imports_changes(tmp_path):
    package = tmp_path / "upgraded"
    (package / "deep").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "middle.py").write_text("from upgraded.deep import (\n  scale,\n)\nBY = scale.BY\n")
    (package / "outer.py").write_text(
        "from upgraded.middle import BY\n" + PROGRAM.replace("2 * number", "BY * number")
    )
    line, printed = [sys.executable, "-B", "-c", "import upgraded.outer"], []
    for factor in (2, 3, 3):
        (package / "deep" / "scale.py").write_text(f"BY = {factor}\n")
        printed.append(subprocess.check_output(line, text=True, cwd=tmp_path).split())
    assert printed == [["42", "True"], ["63", "True"], ["63", "False"]]


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops root too
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    line = [sys.executable, tmp_path / "program.py"]
    done = subprocess.run(line, env=os.environ | homeless, capture_output=True, text=True)
    assert done.stdout.startswith("42")
    assert done.stderr.startswith("Warning:") and "NUMBA_CACHE_DIR" in done.stderr


def test_work_ahead_comes_in_order_and_takes_few_tasks_early():
    tasks = itertools.count()
    assert list(itertools.islice(ahead(str, tasks, 3), 10)) == list("0123456789")
    assert next(tasks) == 13


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_in_one_stream_stops_an_endless_one(threads):
    with pytest.raises(ZeroDivisionError):
        drain([(1 / n for n in (1, 0)), itertools.count()], threads)
