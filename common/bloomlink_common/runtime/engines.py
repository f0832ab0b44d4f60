"""Where a command does its heavy work."""

import os
import shutil
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path

from bloomlink_common.errors import BloomlinkError


class Engine(StrEnum):
    EMBEDDED = "embedded"
    SPARK = "spark"


def check_engine(engine: str, master: str | None) -> None:
    """Refuse a choice that cannot work on this machine."""
    if engine not in list(Engine):
        raise BloomlinkError(f"The engine is one of: {', '.join(Engine)}.")
    if engine == Engine.EMBEDDED:
        if master:
            raise BloomlinkError("--master names a Spark cluster. Pass --engine spark too.")
    elif lacking := spark_lacks():
        raise BloomlinkError(lacking)


def spark_lacks() -> str | None:
    """What must be installed before Spark can start, as a message."""
    if not all(map(find_spec, ("pyspark", "pyarrow", "pandas"))):
        return "The Spark engine needs pyspark. In Bloomlink's source, run: pip install '.[spark]'"
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = f"in JAVA_HOME ({home})" if home else "on the PATH"
        return (
            f"The Spark engine needs Java, and there is none {where}. Install Java 17 or 21 "
            "(on Debian: apt install openjdk-17-jre-headless), or set JAVA_HOME to its folder."
        )
    return None
