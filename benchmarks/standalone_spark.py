"""A standalone master and its workers on loopback, for tests and benchmarks."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pyspark.find_spark_home import _find_spark_home

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.spark.session import LIGHT_JVM, LOOPBACK

_START_SECONDS = 180
_ADDRESS = ("--host", LOOPBACK, "--port", "0", "--webui-port", "0")
_NO_SERVICES = "-Dspark.master.rest.enabled=false"


@dataclass(frozen=True)
class Daemon:
    process: subprocess.Popen[bytes]
    log: Path

    def said(self, pattern: str) -> str:
        """Wait until the log matches."""
        deadline = time.monotonic() + _START_SECONDS
        while not (match := re.search(pattern, self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise BloomlinkError(f"A Spark daemon did not start. See {self.log}.")
            time.sleep(0.1)
        return match[0]

    def kill(self) -> None:
        """As a power cut would, with any executor that it runs."""
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


@dataclass(frozen=True)
class Standalone:
    url: str
    master: Daemon
    workers: list[Daemon]
    folder: Path
    """It holds the logs, the workers' folders and their scratch space."""


@contextmanager
def standalone(folder: Path, workers: int = 2) -> Iterator[Standalone]:
    """Each worker has one core."""
    with ExitStack() as stack:
        master = stack.enter_context(_daemon(folder / "master", "master.Master"))
        url = master.said(r"spark://[\d.]+:\d+(?=\s)")
        started = []
        for number in range(workers):
            own = folder / f"worker-{number}"
            room = ("--cores", "1", "--memory", "2g", "--work-dir", str(own / "work"))
            started.append(stack.enter_context(_daemon(own, "worker.Worker", *room, url)))
        for worker in started:
            worker.said("Successfully registered")
        yield Standalone(url, master, started, folder)


@contextmanager
def _daemon(folder: Path, kind: str, *arguments: str) -> Iterator[Daemon]:
    (folder / "scratch").mkdir(parents=True)
    home = _find_spark_home()
    environment = {
        **os.environ,
        "SPARK_HOME": home,
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_DIRS": str(folder / "scratch"),
        "SPARK_DAEMON_JAVA_OPTS": f"{LIGHT_JVM} {_NO_SERVICES}",
    }
    line = [f"{home}/bin/spark-class", f"org.apache.spark.deploy.{kind}", *_ADDRESS, *arguments]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(line, stdout=log, stderr=log, env=environment, process_group=0)
    daemon = Daemon(process, folder / "log")
    try:
        yield daemon
    finally:
        daemon.kill()
