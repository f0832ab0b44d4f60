"""Kernels load without the compiler, and work done ahead keeps its order and its bounds."""

import itertools
import subprocess
import sys

from bloomlink_common.runtime.kernels import ahead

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


def test_work_ahead_comes_in_order_and_takes_few_tasks_early():
    tasks = itertools.count()
    assert list(itertools.islice(ahead(str, tasks, 3), 10)) == list("0123456789")
    assert next(tasks) == 13
