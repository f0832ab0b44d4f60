"""The output of `linker project list` and `linker project status`."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bloomlink_linker.service.store import Project


def facts(project: Project) -> dict[str, object]:
    return {
        "name": project.name,
        "phase": project.phase,
        "run": project.run,
        "standing": project.standing,
        "recipient": {"revoked": not project.recipient_token_hash}
        if project.has_recipient
        else None,
        "queued_changes": len(project.changes),
        "created": _moment(project.created),
        "expires": None if project.run else _moment(project.expires),
        "waiting_for": project.waiting_for,
        "failure": f"{project.failure} {project.detail}".strip() or None,
        "options": project.options,
        "parties": {
            name: {"rows": member.rows, "revoked": member.token_hash is None}
            for name, member in project.members.items()
        },
    }


def listing(projects: Sequence[Project]) -> str:
    rows = [
        (
            project.name,
            project.phase,
            f"{len(project.members) - len(project.waiting_for)}/{len(project.members)}",
            str(project.run or "-"),
            _moment(project.created),
        )
        for project in projects
    ]
    return _table([("project", "phase", "uploads", "run", "created"), *rows])


def details(project: Project) -> str:
    known = facts(project) | {"waiting_for": ", ".join(project.waiting_for), "parties": None}
    known["options"] = " ".join(f"{name}={value}" for name, value in project.options.items())
    if project.has_recipient:
        known["recipient"] = "invited" if project.recipient_token_hash else "token revoked"
    lines = [(name.replace("_", " "), str(value)) for name, value in known.items() if value]
    for name, member in project.members.items():
        upload = f"{member.rows:,} rows" if member.sha256 else "no upload"
        lines.append((f"party {name}", upload + ("" if member.token_hash else ", token revoked")))
    return _table(lines)


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
