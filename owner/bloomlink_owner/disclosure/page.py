"""The disclosure page: one HTML file that needs no network. It is made without Jinja."""

from collections.abc import Iterable, Sequence
from datetime import date
from html import escape
from importlib import metadata, resources

from bloomlink_common import __version__
from bloomlink_common.formats.frames import HANDLE_BYTES
from bloomlink_common.pages import counts
from bloomlink_common.runtime.outputs import Output
from bloomlink_common.runtime.process import platform_in_words
from bloomlink_common.study.schema import Study
from bloomlink_owner.disclosure import statements
from bloomlink_owner.disclosure.facts import Facts

_OPENING = "<!doctype html>\n<!-- Bloomlink disclosure page -->\n"
DISCLOSURE_PAGE = Output("a disclosure page", _OPENING.encode())
_LIBRARIES = ("anyascii", "ftfy", "nicknames", "cryptography", "numba", "numpy", "polars")
"""Those that clean or encode."""
_STYLE = """
p, li { color: inherit; }
th, td { text-align: left; vertical-align: top; white-space: normal; }
table + p { margin-top: .6em; }
tbody th { width: 11em; font-weight: 600; }
"""


def disclosure_page(facts: Facts, study: Study) -> str:
    sections = {
        "Which columns are used": _columns(facts, study),
        "What leaves the building, and to whom": _table(
            statements.transfers(study, facts.people, HANDLE_BYTES + 8 * study.width),
            ("What", "To whom", "It holds"),
        )
        + _paragraph("Your file, its row IDs and the row map (.ids) stay with you."),
        "What each role can and cannot learn": _paragraph(statements.ASSUMPTIONS)
        + _table(statements.roles(study), ("Role", "Can learn", "Does not get")),
        "How many people share a key": _keys(facts, study),
        "How long records are kept": _table(statements.retention(study)),
        "Versions and fingerprints": _versions(facts, study),
    }
    doubtful = facts.refusal or study.filters or statements.shows_membership(study)
    verdict = [f"Bloomlink will not encode this file. {facts.refusal}"] if facts.refusal else []
    style = resources.files(counts.__package__).joinpath("base.css").read_text("utf-8")
    body = "\n".join(
        f"<section><h2>{title}</h2>\n{content}</section>" for title, content in sections.items()
    )
    return f"""{_OPENING}<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>What this linkage discloses</title>
<style>{style}{_STYLE}</style>
</head>
<body>
<h1>What this linkage discloses</h1>
{_paragraph(f"For the {facts.rows:,} rows of {facts.source}, on {date.today()}.")}
<div id="verdict" class="{"doubtful" if doubtful else ""}">
{"".join(map(_paragraph, [*verdict, *statements.summary(study)]))}</div>
{body}
<footer>{escape(statements.DISCLAIMER)}</footer>
</body>
</html>
"""


def _columns(facts: Facts, study: Study) -> str:
    encoded = {
        study.field(feature.partition(":")[0]).base
        for segment in study.segments
        for feature in segment.features
    }
    rows = [
        (field, ", ".join(headers), "Encoded for the linker" if field in encoded else "Not sent")
        if headers
        else (field, "(no column)", "Not sent")
        for field, headers in facts.columns.items()
    ]
    rows += [
        (role, ", ".join(headers), "Not sent" if role == "person" else "Encoded, in a variant")
        for role, headers in facts.beside.items()
    ]
    rows.append(("row ID", facts.id_column or "(the row number)", "Not sent"))
    later = "The analyst gets the columns that you later name in owner attach --keep."
    return _table(rows, ("Field of the study", "Your columns", "Use")) + _paragraph(
        f"Other columns, which are not used for linking: {facts.other_columns:,}. "
        + (later if study.recipient else "No step of the linkage sends them.")
    )


def _keys(facts: Facts, study: Study) -> str:
    if not (keys := facts.keys):
        return _paragraph(
            f"The {study.scheme} scheme has no keys. The linker can compare every record with "
            "every other, so all of your people are exposed."
        )
    among = f"{keys.people:,} people of " + (
        "a sample of your file" if keys.sampled else "your file"
    )
    counted = counts.withheld(keys.sharing)
    share = f" ({counted / keys.people:.1%})" if counted else ""
    rows = [
        ("Counted in your file", f"Of the {among}, {counts.spelt(counted)}{share} share a key."),
        (
            "Expected in the study",
            f"About {min(keys.exposure.sharing, 1):.1%} of your people share one with someone in "
            "any party's file. This is a rough estimate, from how common your values are and "
            "how many people usually have a twin or a namesake at home.",
        ),
        (
            "Withheld",
            f"{keys.exposure.withheld:.1%} of your keys are too common. Random bits are sent in "
            "their place.",
        ),
        ("Keys for each record", f"Up to {len(study.anchors)}. The study file lists their parts."),
    ]
    return _paragraph(statements.KEYS) + _table(rows)


def _versions(facts: Facts, study: Study) -> str:
    rows = [
        ("Study", f"ID {study.id}, scheme {study.scheme}, encoding version {study.encoding}"),
        ("Study fingerprint", f"{study.digest.hex()}. Every party's page must show the same."),
        ("Encoding fingerprint", f"{facts.software}. The same where the software encodes alike."),
        ("Software", f"Bloomlink {__version__}, {platform_in_words()}"),
        ("Libraries", ", ".join(f"{name} {metadata.version(name)}" for name in _LIBRARIES)),
    ]
    if study.recipient:
        fingerprint = study.recipient.public_key.fingerprint
        rows.insert(2, ("Analyst's key", f"{fingerprint}. Check it with the analyst by voice."))
    return _table(rows)


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>\n"


def _table(rows: Iterable[Sequence[str]], headings: Sequence[str] = ()) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "\n".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
        for name, *cells in rows
    )
    return f"<table>{head and f'<thead><tr>{head}</tr></thead>'}<tbody>\n{body}\n</tbody></table>\n"
