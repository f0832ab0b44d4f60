"""A study as TOML."""

import tomllib
from pathlib import Path

import tomli_w
from pydantic import ValidationError

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_common.study.schema import Study


def study_text(study: Study) -> str:
    settings = study.model_dump(mode="json", exclude_none=True)
    return tomli_w.dumps({name: value for name, value in settings.items() if value != []})


def parse_study(content: bytes, source: str) -> Study:
    """The study in `content`. Messages call it `source`."""
    remedy = "Use the file that `owner init` wrote."
    if len(content) > limits.MAX_STUDY_BYTES:
        raise BloomlinkError(f"{source} is too large to be a study. {remedy}")
    try:
        settings = tomllib.loads(content.decode("utf-8-sig"))
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError):
        raise BloomlinkError(f"{source} is not a study: it is not TOML. {remedy}") from None
    try:
        return Study.model_validate(settings)
    except ValidationError as error:
        if error.errors()[0]["loc"] in (("format",), ("encoding",)):
            raise BloomlinkError(
                f"{source} has a version that this release does not know. Upgrade Bloomlink."
            ) from None
        raise BloomlinkError(
            f"{source} is not a valid study: {first_fault(error)}. "
            "Mend it, or draft it again with `owner init`."
        ) from None


def first_fault(error: ValidationError) -> str:
    """Which setting is wrong and why, without its value."""
    fault = error.errors()[0]
    where = ".".join(map(str, fault["loc"]))
    return (f"{where}: " if where else "") + fault["msg"].removeprefix("Value error, ")


def load_study(path: Path) -> Study:
    with path.open("rb") as file:
        return parse_study(file.read(limits.MAX_STUDY_BYTES + 1), str(path))


def save_study(study: Study, path: Path) -> None:
    with written(path) as file:
        file.write(study_text(study).encode())
