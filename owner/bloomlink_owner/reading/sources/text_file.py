"""A file as text."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import charset_normalizer

from bloomlink_common import limits
from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.sources.files import File

_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_SAMPLE_BYTES = 1 << 16


class TextFile:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding or _detect_encoding(file)

    def remarks(self) -> list[str]:
        if self.encoding.lower().startswith(("utf", "ascii")):
            return []
        return [f"The text was read as {self.encoding}; --encoding overrides that."]

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        try:
            with self.file.open() as stream, io.TextIOWrapper(stream, self.encoding) as text:
                if text.read(1) != "\ufeff":
                    text.seek(0)
                yield text
        except (UnicodeError, LookupError):
            raise BloomlinkError(
                f"{self.file} cannot be read as {self.encoding} text. "
                "Pass --encoding with the file's encoding, such as utf-8, cp1252 or utf-16."
            ) from None

    def lines(self, text: TextIO) -> Iterator[str]:
        while line := text.readline(limits.MAX_LINE_CHARACTERS + 1):
            if len(line) > limits.MAX_LINE_CHARACTERS:
                raise BloomlinkError(
                    f"{self.file} has a line of more than {limits.MAX_LINE_CHARACTERS:,} "
                    "characters. Check that it is a table, and export fewer columns."
                )
            yield line

    def block(self, text: TextIO, characters: int) -> str:
        """So many characters, and the rest of their last line."""
        return text.read(characters) + next(self.lines(text), "")


def _detect_encoding(file: File) -> str:
    """The encoding of the first stretch of the file that is more than ASCII."""
    with file.open() as stream:
        stretches = iter(lambda: stream.read(_SAMPLE_BYTES), b"")
        sample = next((text for text in stretches if not text.isascii() or b"\0" in text), b"")
        if b"\0" not in sample:
            sample += stream.readline(_SAMPLE_BYTES)
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1)
    # Other text is hardly ever valid UTF-8, while a rare name can look unlikely in it.
    utf8 = (each for each in matches if each.encoding == "utf_8" and b"\0" not in sample)
    match = next(utf8, matches.best())
    if match is None:
        raise BloomlinkError(
            f"{file} is not a CSV file or another known kind of table, or its text is in an "
            "unusual encoding. Save it as CSV in UTF-8, or pass --encoding."
        )
    return match.encoding
