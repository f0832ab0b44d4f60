"""The analyst who gets a study's linked rows, and which rows those are."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.invite import RECIPIENT
from bloomlink_common.formats.keys import RecipientKey

_FILE_NAME = r"^[^/\\:\x00-\x1f\x7f-\x9f]{1,240}$"
PartyName = Annotated[str, Field(pattern=_FILE_NAME)]
"""It names a file that the analyst writes, so it cannot be a path on any system."""


class Recipient(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    key: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    """The analyst's public key, in hex."""
    cohort: Annotated[tuple[PartyName, ...], Field(max_length=limits.MAX_PARTIES)] = ()
    """The parties whose people the study is about. With none, it is about everyone."""

    @property
    def public_key(self) -> RecipientKey:
        return RecipientKey(sealing=bytes.fromhex(self.key))

    def in_words(self) -> str:
        """What an owner agrees to by using the study."""
        people = f"the people whom {' or '.join(self.cohort)} holds" if self.cohort else "everyone"
        return (
            f"The recipient's key has the fingerprint {self.public_key.fingerprint}. "
            "Check it with the analyst, by voice or in person.\n"
            f"The analyst gets every party's kept columns for {people}. No owner gets a result."
        )

    def in_cohort(self, parties: Iterable[str]) -> list[bool]:
        cohort = {name.casefold() for name in self.cohort}
        return [not cohort or party.casefold() in cohort for party in parties]

    def check_roster(self, parties: Sequence[str]) -> None:
        """Refuse parties that lack one of the cohort's, or take the recipient's name."""
        names = {party.casefold() for party in parties}
        if RECIPIENT in names:
            raise BloomlinkError(
                f"In this study {RECIPIENT} names the analyst. Give the party another name."
            )
        if unfit := [party for party in parties if not re.fullmatch(_FILE_NAME, party)]:
            raise BloomlinkError(f"{unfit[0]!r} cannot name the analyst's table. Rename its file.")
        if missing := [name for name in self.cohort if name.casefold() not in names]:
            raise BloomlinkError(
                f"The study's cohort is the people of {missing[0]}, but the parties are "
                f"{', '.join(parties)}. Give that party the name that the study uses: with "
                "--party, or as the name of its encoded file."
            )
