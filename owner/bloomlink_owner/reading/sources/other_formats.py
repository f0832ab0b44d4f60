"""Recognising formats that Bloomlink does not read, so that the error can name the format."""

import re

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.frames import UPLOAD
from bloomlink_owner.reading.sources.files import File

_EXPORT, _UNPACK = "Export the people as CSV.", "Unpack it first."
_TEXT = rb"(?i)(\xef\xbb\xbf)?\s*"
_KINDS = (
    (_TEXT + rb"(MSH|FHS|BHS)\|\^", "a file of HL7 v2 messages", "Export their PID fields as CSV."),
    (_TEXT + rb'(\{\s*["}]|\[\s*[\[{])', "JSON, but not FHIR", _EXPORT),
    (_TEXT + rb"<(!doctype html|html|table)", "a web page", _EXPORT),
    (_TEXT + rb"(<\?xml|<[\w:]+ xmlns)", "XML", "Export the people as CSV, or as FHIR in JSON."),
    (
        _TEXT + rb"((--\s*)+\w+ (database )?dump|create table|insert into|PGDMP)",
        "a database dump",
        "Restore it first.",
    ),
    (rb"%PDF-", "a PDF document", _EXPORT),
    (rb"\{\\rtf|(?s:PK\x03\x04.{26,4000}?word/)", "a word processor's document", _EXPORT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "a picture", _EXPORT),
    (rb"\0\x01\0\0Standard (Jet|ACE)", "an Access database", _EXPORT),
    (rb"RD[XAB][23]\n|X\n\0\0\0", "an R data file", _EXPORT),
    (rb"\*\*COMPRESSED\*\*", "a SAS CPORT file", "Export it with the XPORT engine."),
    (rb"(?s).{0,200}SPSS PORT FILE", "an SPSS portable file", "Save it as .sav."),
    (rb"ARROW1|FEA1", "an Arrow file", "Save it as Parquet."),
    (rb"Obj\x01|ORC[\0-\x1f]", "an Avro or ORC file", "Save it as Parquet."),
    (rb"(?s).{8}DUCK", "a DuckDB database", "Export the people as Parquet."),
    (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", "a 7z, RAR or Zstandard archive", _UNPACK),
    (rb"(?s).{257}ustar", "a tar archive", _UNPACK),
    (rb"-----BEGIN PGP|age-encryption", "encrypted", "Decrypt it first."),
    (re.escape(UPLOAD.signature), "an encoded file", "Name the table that it was made from."),
)
_BINARY_SUFFIXES = {
    ".sas7bdat": "SAS file",
    ".xpt": "SAS transport file",
    ".dta": "Stata file",
    ".sav": "SPSS file",
    ".dbf": "dBase file",
    ".dbc": "DBC file",
    ".sqlite": "SQLite database",
}


def refuse_other_format(file: File) -> None:
    """Raise if the file, which no reader has recognised, is neither text nor a workbook."""
    for start, noun, remedy in _KINDS:
        if re.match(start, file.start):
            raise BloomlinkError(f"{file} is {noun}, which Bloomlink does not read. {remedy}")
    if file.suffix in _BINARY_SUFFIXES and b"\0" in file.start:
        raise file.damaged(_BINARY_SUFFIXES[file.suffix])
