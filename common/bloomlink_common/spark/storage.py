"""Files at paths or URLs, through Arrow's file systems."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from pyarrow import ArrowException, fs
from pyspark import TaskContext

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.engines import is_url, location_name
from bloomlink_common.runtime.outputs import File
from bloomlink_common.study.schema import Study
from bloomlink_common.study_file import parse_study

_BUFFER_BYTES = 8 << 20
_S3_VARIABLES = re.compile(
    "AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(DEFAULT_)?REGION|ENDPOINT_URL(_S3)?"
    "|EC2_METADATA_DISABLED)"
)


@dataclass(frozen=True)
class Place:
    """A file or a folder. It can travel to an executor, which then has the driver's access."""

    name: str
    """What messages call it."""
    root: str = field(repr=False)
    variables: dict[str, str] = field(repr=False)
    below: str = ""

    @classmethod
    def of(cls, location: File) -> Self:
        root = str(location) if is_url(location) else str(Path(location).absolute())
        root = re.sub("^s3[an]:", "s3:", root)  # as Hadoop calls it
        names = filter(_S3_VARIABLES.fullmatch, os.environ if root.startswith("s3:") else ())
        return cls(location_name(location), root, {name: os.environ[name] for name in names})

    def __truediv__(self, name: str) -> Self:
        return replace(self, name=f"{self.name.rstrip('/')}/{name}", below=f"{self.below}/{name}")

    @contextmanager
    def reached(self) -> Iterator[tuple[Any, str]]:
        """The file system and the path in it. A failure in the block is blamed on this place."""
        os.environ.update(self.variables)
        try:
            system, path = fs.FileSystem.from_uri(self.root)
            yield system, path.rstrip("/") + self.below
        except FileNotFoundError:
            fault = "does not exist. Check its spelling."
            if TaskContext.get():
                fault = "is out of a Spark executor's reach. Put it where all machines can read it."
            raise BloomlinkError(f"{self.name} {fault}") from None
        except (OSError, ArrowException) as error:
            raise BloomlinkError(
                f"{self.name}: {str(error).replace(self.root, self.name).rstrip('.')}. "
                "Check the path or URL, the credentials and the permissions."
            ) from None

    @contextmanager
    def opened(self) -> Iterator[io.BufferedReader]:
        with self.reached() as (system, path), system.open_input_file(path) as file:
            yield io.BufferedReader(file, _BUFFER_BYTES)

    def stamp(self) -> tuple[int, int] | None:
        """The file's size and time, or None if there is no such file."""
        with self.reached() as (system, path):
            found = system.get_file_info(path)
        return (found.size, found.mtime_ns) if found.is_file else None

    def files(self) -> list[str]:
        """The paths of all files in a folder and its subfolders, within it."""
        with self.reached() as (system, path):
            found = system.get_file_info(fs.FileSelector(path, recursive=True))
        return sorted(each.path[len(path) + 1 :] for each in found if each.is_file)


def study_at(location: Study | File) -> Study:
    if isinstance(location, Study):
        return location
    with (place := Place.of(location)).opened() as file:
        return parse_study(file.read(limits.MAX_STUDY_BYTES + 1), place.name)


@contextmanager
def delivered(folder: File, names: Iterable[str], *, force: bool) -> Iterator[Path]:
    """A folder on this machine to write in: the one given, or one whose files go to its URL.

    There, only `force` replaces files with these names, and those not written anew are deleted.
    """
    if not is_url(folder):
        yield Path(folder)
        return
    place = Place.of(folder)
    earlier = [name for name in names if (place / name).stamp()]
    if earlier and not force:
        name = (place / earlier[0]).name
        raise BloomlinkError(f"{name} already exists. Choose another name, or pass --force.")
    with place.reached() as (system, path):
        system.create_dir(path)  # so that a refusal comes before the work
    with TemporaryDirectory(prefix="bloomlink-") as local:
        yield Path(local)
        with place.reached() as (system, path):
            for name in earlier:  # first, so that a failure cannot leave parts of two runs
                system.delete_file(f"{path}/{name}")
            for file in Path(local).iterdir():
                with (
                    file.open("rb") as source,
                    system.open_output_stream(f"{path}/{file.name}", None) as sink,
                ):
                    while part := source.read(4 * _BUFFER_BYTES):
                        sink.write(part)
                        sink.flush()  # or else all that is not yet uploaded would wait in memory
