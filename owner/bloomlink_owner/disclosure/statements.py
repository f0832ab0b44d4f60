"""What docs/threat-model.md says of one study, in words for someone who has not read it."""

from bloomlink_common import limits
from bloomlink_common.study.schema import Study

Row = tuple[str, ...]

ASSUMPTIONS = (
    "This holds while the linker follows the protocol and never gets the secret, and no two roles "
    "work together. Whoever has both the secret and an encoded file can test any name against it."
)
KEYS = (
    "A key is a keyed digest of a few details that are rare together. The linker compares two "
    "records only if they have an equal key. If two different people share one, as twins may, a "
    "linker that knows the first can often name the second. People are told apart by resemblance, "
    "so one person whose rows differ greatly counts as two, and twins with close names as one."
)
DISCLAIMER = (
    "This page holds no value from the data. It describes the software and the study, and is no "
    "finding of compliance with any law. Bloomlink's own encoding has had no outside review."
)


def shows_membership(study: Study) -> bool:
    """Whether another owner can find out that this file holds a given person."""
    return study.standing and not study.recipient


def summary(study: Study) -> list[str]:
    said = ["The records that you send are pseudonymised. They remain personal data."]
    if not study.anchors:
        said.append(
            f"Under the {study.scheme} scheme a curious linker can name most of your people. "
            "Approve it only for a linker to whom you would give the names."
        )
    elif study.filters:
        said.append(
            "This study adds a diffused filter, which shows the linker more than the default "
            "scheme does. The figures on shared keys do not count it."
        )
    if shows_membership(study):
        said.append(
            "This is a standing project with no analyst, so another owner can find out whether "
            "your file holds a given person."
        )
    if study.recipient:
        said.append(f"An analyst gets the columns that you choose, for {_cohort(study)}.")
    return said


def transfers(study: Study, people: int, record_bytes: int) -> list[Row]:
    listed: list[Row] = [
        (
            "Your profile, or the study if you draft it",
            "The drafter. The study goes to every role.",
            "The number of rows, the kinds of field and coarse rates. No value.",
        ),
        (
            "The encoded file",
            "The linker, over TLS or as a file.",
            f"{people:,} records of {record_bytes:,} bytes, in random order: one for each person "
            "number, or else for each row. Each has a random label, and bits made from the fields "
            f"above with the secret. Up to {limits.MAX_VARIANTS - 1} variants under the same label "
            "hold a person's other names and addresses.",
        ),
        ("The secret, if you make it", "The other owners only.", "32 random bytes."),
    ]
    if study.standing:
        listed.append(("Each later change", "The linker.", "New, corrected and withdrawn records."))
    if study.recipient:
        holds = f"The columns that you choose, encrypted. It opens only for {_cohort(study)}."
        listed.append(("The payload", "The analyst.", holds))
    return listed


def roles(study: Study) -> list[Row]:
    listed: list[Row] = [_linker(study), _other_owner(study)]
    if study.recipient:
        listed.append(
            (
                "The analyst",
                f"Your chosen columns for {_cohort(study)}, joined to the other parties' by a "
                "random person ID, and about how many rows you hold. Those columns may themselves "
                "identify someone. A wrong link releases a stranger's row.",
                "Your row IDs, the encoded records, any other row or column.",
            )
        )
    else:
        listed.append(
            (
                "Whoever gets two parties' results",
                "Which of their rows are the same person, because those have the same cluster ID.",
                "Anything that the parties do not send with the IDs.",
            )
        )
    listed.append(
        (
            "An eavesdropper",
            "That you talk to the linker, and about how many rows you have. An encoded file that "
            "is not sent over TLS shows its reader what it shows the linker.",
            "Anything inside TLS.",
        )
    )
    return listed


def retention(study: Study) -> list[Row]:
    kept = (
        "The linker keeps them until you withdraw them or its operator deletes the project. "
        "Backups that were made before still hold them."
        if study.standing
        else "The linker's service deletes them once the result exists, or when an unfinished "
        "project expires: after 30 days, unless its operator sets another time. A backup that was "
        "made meanwhile still holds them. If you hand over a file, only its holder can delete it."
    )
    listed: list[Row] = [
        ("Encoded records", kept),
        (
            "The links",
            "The random labels, their scores and clusters stay until the operator deletes the "
            "project. Its audit log stays after that.",
        ),
        (
            "Your own files",
            "The secret, the encoded file and the row map stay until you delete them.",
        ),
    ]
    if study.recipient:
        listed.append(("The analyst's tables", "Until the analyst deletes them. Agree on a date."))
    return listed


def _linker(study: Study) -> Row:
    learns = "Your number of records, which fields each lacks, and which of them are one person. "
    if not study.anchors:
        learns += "How similar any two records are, and from that the identity of most people."
        return "The linker", learns, "Your row IDs, your other columns, the secret."
    learns += (
        "For records that share a key, how far apart their other fields are. If it knows who one "
        "record is: which parties hold that person, and often who their twin or namesake is."
    )
    if study.filters:
        learns += " From the diffused filter, how similar near-equal records are."
    if study.standing:
        learns += " When each record comes, changes and goes."
    return "The linker", learns, "Names or other values in the clear, your row IDs, the secret."


def _other_owner(study: Study) -> Row:
    if study.recipient:
        return "Another owner", "The study. The drafter also sees your profile.", "Any result."
    learns = "The study, and a random cluster ID for each of its own rows. "
    if shows_membership(study):
        learns += "From how those IDs change, whether you hold a given person."
        return "Another owner", learns, "Your records, or any score."
    return "Another owner", learns.strip(), "Your records, any score, or which of its rows matched."


def _cohort(study: Study) -> str:
    cohort = study.recipient.cohort if study.recipient else ()
    return f"the people whom {' or '.join(cohort)} holds" if cohort else "all of your people"
