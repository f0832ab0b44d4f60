"""Bloomlink for notebooks, and for those who hold every party's plaintext in one place.

Its names are imported on first use, so that the commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "bloomlink.api.in_one_place": "Clusters Linked evaluate integrate link",
    "bloomlink_analyst.keys": "analyst_keygen",
    "bloomlink_analyst.merge": "Merged merge",
    "bloomlink_common.channel": "Route",
    "bloomlink_common.errors": "BloomlinkError",
    "bloomlink_owner.reading": "ReadOptions",
    "bloomlink_owner.steps.drafting": "check describe draft",
    "bloomlink_owner.steps.encoding": "encode update",
    "bloomlink_owner.steps.results": "attach fetch fetch_run seal_payload",
    "bloomlink_owner.secret.sharing": "fingerprint keygen new_secret open_secret seal_secret",
    "bloomlink_owner.steps.submission": "status submit",
}

if TYPE_CHECKING:
    from bloomlink.api.in_one_place import Clusters as Clusters
    from bloomlink.api.in_one_place import Linked as Linked
    from bloomlink.api.in_one_place import evaluate as evaluate
    from bloomlink.api.in_one_place import integrate as integrate
    from bloomlink.api.in_one_place import link as link
    from bloomlink_analyst.keys import analyst_keygen as analyst_keygen
    from bloomlink_analyst.merge import Merged as Merged
    from bloomlink_analyst.merge import merge as merge
    from bloomlink_common.channel import Route as Route
    from bloomlink_common.errors import BloomlinkError as BloomlinkError
    from bloomlink_owner.reading import ReadOptions as ReadOptions
    from bloomlink_owner.secret.sharing import fingerprint as fingerprint
    from bloomlink_owner.secret.sharing import keygen as keygen
    from bloomlink_owner.secret.sharing import new_secret as new_secret
    from bloomlink_owner.secret.sharing import open_secret as open_secret
    from bloomlink_owner.secret.sharing import seal_secret as seal_secret
    from bloomlink_owner.steps.drafting import check as check
    from bloomlink_owner.steps.drafting import describe as describe
    from bloomlink_owner.steps.drafting import draft as draft
    from bloomlink_owner.steps.encoding import encode as encode
    from bloomlink_owner.steps.encoding import update as update
    from bloomlink_owner.steps.results import attach as attach
    from bloomlink_owner.steps.results import fetch as fetch
    from bloomlink_owner.steps.results import fetch_run as fetch_run
    from bloomlink_owner.steps.results import seal_payload as seal_payload
    from bloomlink_owner.steps.submission import status as status
    from bloomlink_owner.steps.submission import submit as submit
else:
    __all__ = [name for names in _HOMES.values() for name in names.split()]

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
