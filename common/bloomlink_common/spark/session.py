"""Starting and stopping a Spark driver, with one clear message when that fails."""

import logging
import os
import re
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress

LIGHT_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xshare:auto"
"""Python does the work, so the JVM would never earn back what its best compiler costs."""
_DEFAULTS = {
    "spark.executor.defaultJavaOptions": LIGHT_JVM,
    "spark.python.daemon.module": "bloomlink_common.spark.daemon",
    "spark.ui.enabled": "false",
    "spark.driver.maxResultSize": "0",
}
"""Each yields to the same setting in spark-defaults.conf."""
LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_CAUSE = re.compile(r"^.*?(\w+(?:Error|Exception): .*)$", re.MULTILINE)


@contextmanager
def spark_context(name: str, master: str | None, threads: int | None) -> Iterator[SparkContext]:
    """A driver with at least one executor. With no master, Spark runs on this machine."""
    master = master or f"local[{threads or '*'},{limits.MAX_JOB_ATTEMPTS}]"
    _check_reachable(master)
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if master.startswith(("local", f"spark://{LOOPBACK}:", "spark://localhost:")):
        os.environ.setdefault("SPARK_LOCAL_IP", LOOPBACK)
    conf = SparkConf(loadDefaults=False).setMaster(master).setAppName(name)
    conf.set("spark.driver.defaultJavaOptions", LIGHT_JVM)
    # pyspark warns of pandas 3 as it starts, though nothing here passes it a pandas frame.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    with TemporaryDirectory(prefix="bloomlink-") as folder:
        log = Path(folder, "driver.log")
        try:
            with _started(conf, log) as context:
                yield context
        except (Py4JError, PySparkException) as error:
            raise BloomlinkError(
                f"Spark failed on {master}: {_cause(error, log)}\n"
                "Check the master's URL, and that every machine has Java 17 or 21 and the same "
                "releases of Spark, Python and Bloomlink. The workers' logs say more."
            ) from None


@contextmanager
def _started(conf: SparkConf, log: Path) -> Iterator[SparkContext]:
    with progress.bar("Starting Spark"), log.open("wb") as output:
        gateway = launch_gateway(conf, {"stdout": output, "stderr": output})
    try:
        conf = SparkConf(_jvm=gateway.jvm)
        for name, value in _DEFAULTS.items():
            conf.setIfMissing(name, value)
        with SparkContext(conf=conf, gateway=gateway) as context, _unwinding_on_signals():
            _await_executor(context)
            yield context
    finally:
        with suppress(Py4JError):
            gateway.shutdown()
        gateway.proc.communicate()  # the JVM exits when its input closes
        SparkContext._gateway = SparkContext._jvm = None


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Both signals end the block as Ctrl-C does, so that the work folder is deleted.

    pyspark's own handler would call the JVM in the middle of another call.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    quiet = logging.NullHandler()  # py4j logs an interruption with its traceback
    logging.root.addHandler(quiet)
    try:
        yield
    finally:
        logging.root.removeHandler(quiet)
        signal.signal(signal.SIGTERM, before)


def _cause(error: Exception, log: Path) -> str:
    """The innermost exception that Spark names or, if its JVM never started, what that printed."""
    output = log.read_text(errors="replace")
    if "JAVA_GATEWAY_EXITED" not in str(error):
        output = str(error)
    causes: list[str] = _CAUSE.findall(output) or output.strip().splitlines()[:1] or [str(error)]
    return causes[-1]


def _check_reachable(master: str) -> None:
    """Spark itself would try for a minute before it gave up on a single standalone master."""
    if not master.startswith("spark://") or "," in master:
        return
    try:
        url = urlsplit(master)
        socket.create_connection((url.hostname, url.port or 0), _CONNECT_SECONDS).close()
    except (OSError, ValueError):
        raise BloomlinkError(
            f"No Spark master answers at {master}. Start it, or correct --master."
        ) from None


def _await_executor(context: SparkContext) -> None:
    """Spark would wait for ever. A cluster that starts executors on demand has none yet."""
    on_demand = context.getConf().get("spark.dynamicAllocation.enabled", "false") == "true"
    if on_demand or context.master.startswith("local"):
        return
    deadline, scala = time.monotonic() + limits.MAX_SPARK_WAIT_SECONDS, context._jsc.sc()
    with progress.bar("Waiting for an executor"):
        while scala.getExecutorIds().isEmpty():
            if time.monotonic() > deadline or scala.isStopped():
                raise BloomlinkError(
                    f"{context.master} gave this job no executor. Start a worker with a free core "
                    "and 1 GB, and check that it can reach this machine."
                )
            time.sleep(0.2)
