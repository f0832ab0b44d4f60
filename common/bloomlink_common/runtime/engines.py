"""Where a command does its heavy work."""

import os
import re
import shutil
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import File


class Engine(StrEnum):
    EMBEDDED = "embedded"
    SPARK = "spark"


def is_url(location: object) -> bool:
    return isinstance(location, str) and bool(re.match(r"[a-zA-Z][\w+]+://", location))


def location_name(location: File) -> str:
    """For messages: a URL without its credentials and its query."""
    return re.sub(r"(?<=://).*:.*@|\?.*", "", str(location)) if is_url(location) else str(location)


def check_engine(engine: str, master: str | None, *locations: object) -> None:
    """Refuse a choice that cannot work on this machine, or with these locations."""
    if engine not in list(Engine):
        raise BloomlinkError(f"The engine is one of: {', '.join(Engine)}.")
    if engine == Engine.EMBEDDED:
        if master:
            raise BloomlinkError("--master names a Spark cluster. Pass --engine spark too.")
        for url in filter(is_url, locations):
            raise BloomlinkError(
                f"{location_name(str(url))} is a URL. Pass --engine spark, or use a path here."
            )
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
