"""Whether an upload can be linked with the others: the same study, secret and cleaning."""

from collections.abc import Mapping

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.encoded_file import UploadHeader
from bloomlink_common.study.schema import Study


def check_agreement(
    name: str, header: UploadHeader, study: Study, others: Mapping[str, UploadHeader]
) -> None:
    """Refuse the upload called `name` if it differs from the study or from an earlier upload."""
    if header.study_digest != study.digest:
        raise BloomlinkError(
            f"{name} was encoded under another study than the linker's. "
            "Encode again with the study file that all parties agreed on."
        )
    if list(header.segment_bits) != [segment.bits for segment in study.segments]:
        raise BloomlinkError(
            f"{name} holds filters of the wrong length for the study. "
            "Encode again with `owner encode`."
        )
    if differing := [other for other in others if others[other].key_check != header.key_check]:
        raise BloomlinkError(
            f"{name} was encoded with another secret than {', '.join(differing)}. "
            "Agree on one secret file, and encode again."
        )
    if differing := [
        other for other in others if others[other].probe_digest != header.probe_digest
    ]:
        raise BloomlinkError(
            f"{name} was encoded with other cleaning rules than {', '.join(differing)}, though "
            "study and secret agree. Install the same release of Bloomlink, and encode again."
        )


def check_distinct(name: str, sha256: bytes, others: Mapping[str, bytes]) -> None:
    """Refuse one file given for two parties, which would match every row with itself."""
    for other, digest in others.items():
        if digest == sha256:
            raise BloomlinkError(
                f"{name} is the same encoded file as {other}. Each party needs its own file."
            )
