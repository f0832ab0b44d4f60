"""What the tests of both Spark engines share."""

import pytest

from bloomlink_common.runtime.engines import spark_lacks

needs_spark = pytest.mark.skipif(bool(spark_lacks()), reason="needs pyspark and Java")


def running_cluster(tmp_path_factory, workers):
    """For a fixture: a real master and its workers, on loopback."""
    from benchmarks.standalone_spark import standalone

    with standalone(tmp_path_factory.mktemp("cluster"), workers) as cluster:
        yield cluster


def contents(*folders):
    """Each file under the folders, with its bytes."""
    found = {}
    for path in (path for folder in folders for path in folder.rglob("*")):
        try:
            found[path] = path.read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            continue
    return found
