"""Spark's Python daemon, started from the installed pyspark.

Spark puts its zipped sources first on the path, and a zip keeps no byte code, so each worker would
compile all of pyspark again. Its jars are on the path too, and would be opened for every import.
"""

import runpy
import sys

from bloomlink_common.runtime.process import tune_process

if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if not entry.endswith((".jar", "pyspark.zip"))]
    tune_process()
    runpy.run_module("pyspark.daemon", run_name="__main__", alter_sys=True)
