"""What the tests of both Spark engines share."""

import os
import shutil
import subprocess

import pytest

from bloomlink_common.runtime.engines import spark_lacks

needs_spark = pytest.mark.skipif(bool(spark_lacks()), reason="needs pyspark and Java")
needs_s3 = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")

# So little data never earns back what Java's best compiler costs.
os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")


def running_cluster(tmp_path_factory, workers):
    """For a fixture: a real master, and workers that see no temporary folder but their own."""
    from benchmarks.standalone_spark import UNSHARE, standalone

    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("needs mount namespaces")
    folder = tmp_path_factory.mktemp("cluster")
    with standalone(folder, tmp_path_factory.getbasetemp(), workers) as cluster:
        yield cluster


def running_store(tmp_path_factory):
    """For a fixture: a real S3 server's client. The variables that name it are set meanwhile."""
    from benchmarks.standalone_spark import object_store

    folder = tmp_path_factory.mktemp("store") / "s3"
    with object_store(folder) as (client, variables), pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield client


def contents(*folders):
    """Each file under the folders, with its bytes."""
    found = {}
    for path in (path for folder in folders for path in folder.rglob("*")):
        try:
            found[path] = path.read_bytes()
        except OSError:
            continue
    return found
