"""A profile: the kinds of field that a party holds and coarse rates, with no value."""

from pathlib import Path
from typing import Annotated, Literal

import pydantic

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.runtime.outputs import written
from bloomlink_common.study.schema import Field, Share, Surprise
from bloomlink_common.study.vocabulary import Form

RARITY_PARTS = 12


class FieldProfile(Field):
    pivot_year: None = pydantic.Field(default=None, exclude=True)
    """Only a study fixes one."""
    forms: dict[Form, Surprise]
    """-log2 of how often two strangers share each form of the value."""
    rarity: dict[Form, tuple[Surprise, ...]] = pydantic.Field(default_factory=dict)
    """The same for the people with the commonest values, and so on in equal parts to the rarest."""
    errors: tuple[tuple[Share, tuple[Form, ...]], ...] = ()
    """Among the file's own duplicates: each kind of error's rate, and the forms that it spares."""
    coarse_share: Share | None = None
    """For a coarse field: the share of the fine field's values that show no more."""


class Profile(pydantic.BaseModel, frozen=True, extra="forbid"):
    format: Literal[1] = 1
    rows: Annotated[int, pydantic.Field(ge=1, le=limits.MAX_ROWS)]
    people: Share
    """People for each row, roughly and at most: 1 for a file with no duplicates."""
    few_repeats: bool = False
    """Whether so few rows repeat a person that the owner withholds keys that two rows share."""
    whole_name: bool
    households: Share | None
    """The share of people with a relative in the file. None where the fields cannot show it."""
    shared_email: Share | None
    """The same for relatives with one email address."""
    fields: Annotated[tuple[FieldProfile, ...], pydantic.Field(max_length=3 * limits.MAX_FIELDS)]

    def field(self, name: str) -> FieldProfile | None:
        return next((field for field in self.fields if field.name == name), None)


def save_profile(profile: Profile, path: Path) -> None:
    with written(path) as file:
        file.write(profile.model_dump_json(indent=1).encode())


def load_profile(path: Path) -> Profile:
    with path.open("rb") as file:
        content = file.read(limits.MAX_STUDY_BYTES)
    try:
        return Profile.model_validate_json(content)
    except pydantic.ValidationError:
        raise BloomlinkError(
            f"{path} is not a profile that this release reads. "
            "Ask its owner to make one with `owner describe`."
        ) from None
