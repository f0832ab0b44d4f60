"""Refusing linkage options that would do nothing, so that nobody believes that they did."""

from typing import TYPE_CHECKING

from bloomlink_common.errors import BloomlinkError
from bloomlink_linker.options import Options, Search

if TYPE_CHECKING:
    from bloomlink_common.study.schema import Study


def refuse_idle_options(options: Options, study: "Study") -> None:
    given = {
        "--leaf-size": options.leaf_size is not None,
        "--max-depth": options.max_depth is not None,
    }
    if not study.filters:
        given |= {"--search tree": options.search is Search.TREE}
        given |= {"--approximate": options.approximate}
        reason = "under this study, whose pairs are found by equal anchors"
    elif options.search is Search.EXACT:
        reason = "in an exact search"
    else:
        return
    if idle := next(filter(given.get, given), None):
        raise BloomlinkError(f"{idle} does nothing {reason}. Leave it out.")
