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
from typing import Any
from urllib.parse import urlsplit

from py4j.protocol import Py4JError
from pyspark import RDD, SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime import progress

LIGHT_JVM = "-XX:+UseSerialGC -XX:-UsePerfData -Xshare:auto"
_ENCRYPTION = "spark.io.encryption.enabled"
_DEFAULTS = {
    _ENCRYPTION: "true",
    "spark.io.encryption.keySizeBits": "256",
    # Filters are random bits, which no codec shrinks.
    "spark.shuffle.compress": "false",
    "spark.shuffle.spill.compress": "false",
    "spark.broadcast.compress": "false",
    # Executors on one host would open each other's files, which containers hide.
    "spark.shuffle.readHostLocalDisk": "false",
    "spark.executor.defaultJavaOptions": LIGHT_JVM,
    "spark.python.daemon.module": "bloomlink_common.spark.daemon",
    "spark.ui.enabled": "false",
}
"""Each yields to the same setting in spark-defaults.conf."""
LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10
_OURS = re.compile(r"^bloomlink_common\.errors\.BloomlinkError: (.*)$", re.MULTILINE)
_CAUSE = re.compile(r"^.*?(\w+(?:Error|Exception): .*\w.*)$", re.MULTILINE)
_UNIMPORTED = re.compile(r"No module named '?[\w.]+'?|Cannot run program .*")


@contextmanager
def spark_session(name: str, master: str | None, threads: int | None) -> Iterator[SparkSession]:
    """A driver with at least one executor. With no master, Spark runs on this machine."""
    if SparkContext._active_spark_context:
        raise BloomlinkError(
            "Spark already runs in this process. Pass its session to `link_on_spark`, "
            "or a DataFrame to `open_spark_table`."
        )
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
        gateway = _launched(conf, Path(folder, "driver.log"))
        try:
            conf = SparkConf(_jvm=gateway.jvm)
            for key, value in _DEFAULTS.items():
                conf.setIfMissing(key, value)
            with explained(), SparkContext(conf=conf, gateway=gateway) as context:  # noqa: SIM117
                with _unwinding_on_signals():
                    _await_executor(context)
                    yield SparkSession(context)
        finally:
            with suppress(Py4JError):
                gateway.shutdown()
            gateway.proc.communicate()  # the JVM exits when its input closes
            SparkContext._gateway = SparkContext._jvm = None
            SparkSession._instantiatedSession = SparkSession._activeSession = None


@contextmanager
def explained() -> Iterator[None]:
    """Turn Spark's failure into its innermost cause. Only a living JVM can tell that."""
    try:
        yield
    except (Py4JError, PySparkException) as error:
        report = str(error)
        if ours := _OURS.search(report):
            raise BloomlinkError(ours[1]) from None
        if lacking := _UNIMPORTED.search(report):
            raise BloomlinkError(
                f"A Spark executor cannot run Bloomlink: {lacking[0]}. Install this release on "
                "every machine, and name that Python in PYSPARK_PYTHON."
            ) from None
        cause = (_CAUSE.findall(report) or report.splitlines()[:1])[-1]
        raise BloomlinkError(f"Spark failed: {cause}\nThe workers' logs say more.") from None


@contextmanager
def borrowed(spark: SparkSession) -> Iterator[tuple[SparkContext, list[RDD]]]:
    """A session's context, and a list for RDDs whose shuffles are deleted after the block."""
    if not hasattr(spark, "sparkContext"):
        raise BloomlinkError("Pass a classic SparkSession. Spark Connect cannot run the linker.")
    context, made = spark.sparkContext, list[RDD]()
    if context.getConf().get(_ENCRYPTION, "false").lower() != "true":
        progress.warn(
            "This Spark session writes filters to its scratch disks unencrypted. "
            f"Start it with {_ENCRYPTION} set to true."
        )
    try:
        with explained():
            yield context, made
    except (KeyboardInterrupt, SystemExit):
        made.clear()  # a call to the JVM was cut short, and another would get its answer
        raise
    finally:
        with suppress(Py4JError):
            for rdd in made:
                rdd.cleanShuffleDependencies(blocking=True)
            if made:
                context.setJobDescription(None)


def _launched(conf: SparkConf, log: Path) -> Any:
    try:
        with progress.bar("Starting Spark"), log.open("wb") as output:
            return launch_gateway(conf, {"stdout": output, "stderr": output})
    except PySparkException as error:
        said = log.read_text(errors="replace").strip() or str(error)
        raise BloomlinkError(
            f"Spark did not start: {(_CAUSE.findall(said) or said.splitlines()[:1])[-1]}\n"
            "Check --master and spark-defaults.conf, and that Java is release 17 or 21."
        ) from None


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Both signals end the block as Ctrl-C does, so that Spark deletes its scratch files.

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
