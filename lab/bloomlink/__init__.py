"""Bloomlink for notebooks, and for those who hold every party's plaintext in one place.

Its names are imported on first use, so that the commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "bloomlink.api.in_one_place": ("Clusters", "Linked", "evaluate", "integrate", "link"),
    "bloomlink.api.owner_steps": ("describe", "draft", "encode", "fetch", "new_secret", "submit"),
    "bloomlink_common.errors": ("BloomlinkError",),
    "bloomlink_owner.reading": ("ReadOptions",),
}

if TYPE_CHECKING:
    from bloomlink.api.in_one_place import Clusters as Clusters
    from bloomlink.api.in_one_place import Linked as Linked
    from bloomlink.api.in_one_place import evaluate as evaluate
    from bloomlink.api.in_one_place import integrate as integrate
    from bloomlink.api.in_one_place import link as link
    from bloomlink.api.owner_steps import describe as describe
    from bloomlink.api.owner_steps import draft as draft
    from bloomlink.api.owner_steps import encode as encode
    from bloomlink.api.owner_steps import fetch as fetch
    from bloomlink.api.owner_steps import new_secret as new_secret
    from bloomlink.api.owner_steps import submit as submit
    from bloomlink_common.errors import BloomlinkError as BloomlinkError
    from bloomlink_owner.reading import ReadOptions as ReadOptions
else:
    __all__ = [name for names in _HOMES.values() for name in names]

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
