"""A stream of messages on disk: a signature, then each message after its 32-bit length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, Generic, TypeVar

from google.protobuf.message import DecodeError, Message

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_common.v1.streams_pb2 import ResultFrame, SealedFrame, UploadFrame

Frame = TypeVar("Frame", bound=Message)

HANDLE_BYTES = 16
LINEAGE_BYTES = 4
BATCH_BYTES = 400 << 10
"""The payload that we put in one message. Near the limit, each copy of it costs page faults."""

_LENGTH_BYTES = 4


@dataclass(frozen=True)
class Framing(Generic[Frame]):
    """One kind of file."""

    signature: bytes
    message: type[Frame]
    noun: str
    remedy: str

    def refusal(self, source: str, fault: str) -> BloomlinkError:
        return BloomlinkError(f"{source} {fault}. {self.remedy}")

    def write(self, file: BinaryIO, frames: Iterable[Frame]) -> None:
        file.write(self.signature)
        for frame in frames:
            content = frame.SerializeToString()
            file.write(len(content).to_bytes(_LENGTH_BYTES, "little"))
            file.write(content)

    def read(self, file: BinaryIO, source: str) -> Iterator[Frame]:
        """The file's messages, with no check of what they say. Errors call the file `source`."""
        if file.read(len(self.signature)) != self.signature:
            raise self.refusal(source, f"is not {self.noun}")
        while prefix := file.read(_LENGTH_BYTES):
            length = int.from_bytes(prefix, "little")
            if length > limits.MAX_MESSAGE_BYTES:
                raise self.refusal(source, "is damaged: a batch is too long")
            content = file.read(length)
            if len(prefix) < _LENGTH_BYTES or len(content) < length:
                raise self.refusal(source, "is truncated")
            try:
                frame = self.message.FromString(content)
            except DecodeError:
                raise self.refusal(source, "is damaged: a batch cannot be read") from None
            yield frame


UPLOAD = Framing(
    b"\x89BLENC\r\n",
    UploadFrame,
    "an encoded file",
    "Use a complete copy of the file that `owner encode` wrote, or encode again.",
)
RESULT = Framing(
    b"\x89BLRES\r\n",
    ResultFrame,
    "a result file",
    "Get a complete copy of your result from the linker.",
)
PAYLOAD = Framing(
    b"\x89BLPAY\r\n",
    SealedFrame,
    "a payload",
    "Ask its owner for a complete copy of the file that `owner attach --ids` wrote.",
)
RELEASE = Framing(
    b"\x89BLREL\r\n",
    SealedFrame,
    "a recipient's result",
    "Get a complete copy of recipient.result from the linker's operator.",
)
