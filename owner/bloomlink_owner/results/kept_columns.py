"""Which of an owner's columns may go to an analyst."""

from collections.abc import Sequence

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.formats.tables import column_names
from bloomlink_owner.reading import Table
from bloomlink_owner.reading.columns.contents import unmistakable_role
from bloomlink_owner.reading.columns.headers import FINDINGS, header_key, is_personal


def kept_columns(
    table: Table,
    keep: Sequence[str],
    added: Sequence[str],
    allowed: Sequence[str] = (),
) -> list[int]:
    """The positions of the columns in `keep`, which will stand beside the `added` ones.

    No linkage field may be kept, except those that are `allowed`.
    """
    source = table.source
    if not (headers := column_names(keep, source.columns)):
        raise BloomlinkError("--keep takes the columns to keep, such as --keep diagnosis,cost.")
    positions = list(dict.fromkeys(map(source.position, headers)))
    allowed = (*allowed, *FINDINGS)
    used = {n for role, columns in table.roles.items() if role not in allowed for n in columns}
    cleared = {n for role in allowed for n in table.roles.get(role, ())}
    cleared = (cleared | {source.position(header) for header in table.options.mapping}) - used
    first = next(source.chunks())
    for position in positions:
        header, cells = source.columns[position], first[:, position]
        if table.id_column is not None and cells.equals(first[:, table.id_column]):
            raise BloomlinkError(f"Column {header} holds the row IDs. Leave it out of --keep.")
        if header_key(header) in map(header_key, added):
            raise BloomlinkError(f"Column {header} would clash with a new one. Rename it.")
        looks_personal = is_personal(header) or unmistakable_role(table.glimpse[:, position])
        if position in used or (looks_personal and position not in cleared):
            raise BloomlinkError(
                f"Column {header} may identify people, so it cannot go to the analyst. Leave it "
                f'out of --keep. If your agreement allows it, pass --map "{header}=ignore".'
            )
    return positions
