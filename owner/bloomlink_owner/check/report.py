"""A check as text. It shows no value from the file unless asked to."""

from bloomlink_owner.check.faults import LISTED, Check, Fault, FieldCheck, PersonCheck

_SHOWN_CHARACTERS = 60


def check_report(check: Check, *, show_values: bool) -> str:
    width = max([12, *(len(field.name) for field in check.fields)])
    lines = [f"  {'field':<{width}} {'gaps':>20} {'unreadable':>12} {'over-frequent':>14}"]
    for field in check.fields:
        gaps = f"{field.gaps:,} ({field.gaps / check.rows:.1%})"
        frequent = sum(count for _, count in field.frequent)
        lines.append(
            f"  {field.name:<{width}} {gaps:>20} {field.unreadable.count:>12,} {frequent:>14,}"
        )
    details = [line for field in check.fields for line in _details(field, show_values)]
    if details and not show_values:
        details.append("Pass --show-values to see these values.")
    if tests := check.test_patients.count:
        details.append(
            f"Test patients, encoded as empty: {tests:,}{_where(check.test_patients, False)}."
        )
    if check.people:
        details += _people(check.people, show_values)
    details += [f"Other commands will stop. {loss}" for loss in check.losses]
    empty = f"Rows too empty to link: {check.too_empty.count:,} of {check.rows:,}"
    return "\n".join([*lines, "", *details, f"{empty}{_where(check.too_empty, False)}."])


def _people(people: PersonCheck, show_values: bool) -> list[str]:
    numbers, mixed = people.spellings["person"].n_unique(), people.mixed
    lines = [f"Person numbers: {numbers:,}. Rows without one: {people.unnumbered:,}."]
    if len(mixed):
        listed = [
            f"rows {min(rows)} and {max(rows)}" + f": {_shown(number)}" * show_values
            for number, *rows in mixed.select("person", "usual_row", "row").head(LISTED).rows()
        ]
        lines.append(
            f"Person numbers that hold two people, with different given names and birth dates: "
            f"{len(mixed):,} ({'; '.join(listed)}{' and more' * (len(mixed) > LISTED)}). "
            "Rows with one number get one cluster ID, so correct the number or empty it."
        )
    return lines


def _details(field: FieldCheck, show_values: bool) -> list[str]:
    faults = {
        "unreadable, and so missing": field.unreadable,
        "impossible dates, kept as likely typos": field.impossible,
    }
    lines = [
        f"{field.name}: {fault.count:,} {label}{_where(fault, show_values)}."
        for label, fault in faults.items()
        if fault.count
    ]
    if field.frequent:
        values = [f"{_shown(value)} in {count:,} rows" for value, count in field.frequent[:LISTED]]
        listed = f" ({', '.join(values)})" if show_values else ""
        plural = "s" * (len(field.frequent) > 1)
        lines.append(f"{field.name}: {len(field.frequent):,} over-frequent value{plural}{listed}.")
    if field.supplier is None:
        lines.append(f"{field.name}: no column. If one holds it, pass --map COLUMN={field.name}.")
    return lines


def _where(fault: Fault, show_values: bool) -> str:
    if not fault.count:
        return ""
    rows = [str(row) for row in fault.rows]
    if show_values:
        rows = [f"{row}: {_shown(value)}" for row, value in zip(rows, fault.values, strict=True)]
    more = " and more" if fault.count > len(rows) else ""
    return f" (row{'s' * (fault.count > 1)} {', '.join(rows)}{more})"


def _shown(value: str) -> str:
    """Quoted, with control characters escaped, so that a cell cannot command the terminal."""
    return repr(value[:_SHOWN_CHARACTERS])
