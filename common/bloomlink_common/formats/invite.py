"""An invite: where a linker is, how to recognise it, and one party's token for one project."""

import re
import tomllib
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

import tomli_w

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError

FORMAT = 1
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
"""What a project or a party may be called: safe in a file name and in a header."""
ADDRESS = re.compile(r"(?P<host>[A-Za-z0-9_.-]{1,253}|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})")
RECIPIENT = "recipient"
"""What the analyst is called in its invite and its result, where an owner has a party's name."""

PROJECT_KEY = "bloomlink-project"
PARTY_KEY = "bloomlink-party"
TOKEN_KEY = "authorization"
START_OVER_KEY = "bloomlink-start-over"
RETRY_KEY = "bloomlink-retry"
"""In the trailing metadata of a refusal that will pass by itself."""
FINAL_KEY = "bloomlink-final"
"""In that of every other refusal by the linker, which tells it from one by gRPC."""
NOT_THE_RECIPIENT = (
    "This is an owner's invite. The analyst's is recipient.invite, which the linker's operator "
    "has if the study names a recipient."
)
NO_RESULT_FOR_OWNERS = (
    "This project's study names a recipient, so no owner gets a result. Send the analyst your "
    "payload from `owner attach --ids`, which it opens with `analyst merge`."
)


@dataclass(frozen=True)
class Invite:
    address: str
    project: str
    party: str
    token: str = field(repr=False)
    trust_root: str = field(repr=False)
    """PEM. The only authority that the owner accepts for the linker's certificate."""

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (
            (PROJECT_KEY, self.project),
            (PARTY_KEY, self.party),
            (TOKEN_KEY, f"Bearer {self.token}"),
        )


def invite_text(invite: Invite) -> str:
    return tomli_w.dumps({"format": FORMAT, **asdict(invite)}, multiline_strings=True)


def load_invite(path: Path) -> Invite:
    refusal = BloomlinkError(
        f"{path} is not a complete invite. Use the file that the linker's operator sent you."
    )
    with path.open("rb") as file:
        content = file.read(limits.MAX_INVITE_BYTES)
    try:
        settings = tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        raise refusal from None
    values = [settings.get(entry.name, "") for entry in fields(Invite)]
    if settings.get("format", FORMAT) != FORMAT:
        raise BloomlinkError(
            f"{path} has a format version that this release does not know. Upgrade Bloomlink."
        )
    if not all(isinstance(value, str) for value in values):
        raise refusal
    invite = Invite(*values)
    if not (
        ADDRESS.fullmatch(invite.address)
        and all(map(NAME.fullmatch, (invite.project, invite.party, invite.token)))
        and "END CERTIFICATE" in invite.trust_root
    ):
        raise refusal
    return invite
