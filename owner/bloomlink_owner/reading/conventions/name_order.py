"""The order of a table's names: as the user says, or its rows show, or an earlier file had it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading.columns.roles import Roles
from bloomlink_owner.reading.conventions.name_evidence import are_exchanged, leading_families
from bloomlink_owner.reading.options import NAME_ORDERS

SAMPLE_ROWS = 10_000
_WHOLE_NAMES = ("name", "mother", "father")
_TWO_COLUMNS, _EXCHANGED, _AS_HEADED = "name-columns", "exchanged", "as-headed"
_USUAL = dict.fromkeys(_WHOLE_NAMES, NAME_ORDERS[0]) | {_TWO_COLUMNS: _AS_HEADED}


@dataclass(frozen=True)
class NameOrder:
    """Orders by subject: the role of a column of whole names, or the pair of name columns."""

    headed: Roles
    """The roles as the headers give them."""
    stated: Mapping[str, str]
    shown: Mapping[str, str]
    earlier: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: pl.DataFrame, roles: Roles, order: str | None, mapped: Set[int]) -> Self:
        """`order` is the user's for whole names, and `mapped` the columns that the user named."""
        stated, shown = {}, {}
        for subject in _subjects(roles):
            if subject != _TWO_COLUMNS:
                if order:
                    stated[subject] = order
                elif (families := leading_families(sample, roles, subject)) is not None:
                    shown[subject] = NAME_ORDERS[families]
            elif order == NAME_ORDERS[0] or mapped & {*roles["given"], *roles["family"]}:
                stated[subject] = _AS_HEADED
            elif (exchanged := are_exchanged(sample, roles)) is not None:
                shown[subject] = _EXCHANGED if exchanged else _AS_HEADED
        return cls(roles, stated, shown)

    @property
    def orders(self) -> dict[str, str]:
        known = {**_USUAL, **self.earlier, **self.shown, **self.stated}
        return {subject: known[subject] for subject in _subjects(self.headed)}

    @property
    def precedents(self) -> dict[str, str]:
        return {
            subject: order for subject, order in self.orders.items() if order != _USUAL[subject]
        }

    @property
    def roles(self) -> Roles:
        if self.orders.get(_TWO_COLUMNS) != _EXCHANGED:
            return self.headed
        return self.headed | {"given": self.headed["family"], "family": self.headed["given"]}

    @property
    def family_words(self) -> dict[str, int]:
        """For each role of whole names, how many family names come first."""
        orders = self.orders
        return {role: NAME_ORDERS.index(orders[role]) for role in _WHOLE_NAMES if role in orders}

    def following(self, precedents: Mapping[str, str], change: str | None) -> Self:
        """With an earlier file's orders. The file named `change` must not show others."""
        known = (*NAME_ORDERS, _EXCHANGED)
        earlier = _USUAL | {subject: to for subject, to in precedents.items() if to in known}
        for subject, order in self.shown.items():
            if change and order != earlier[subject]:
                option = (
                    "--map COLUMN=given" if subject == _TWO_COLUMNS else f"--name-order {order}"
                )
                raise BloomlinkError(
                    f"The names in {change} look {order}, but those of your earlier rows were read "
                    f"as {earlier[subject]}. If only this file differs, pass {option}. If the "
                    "earlier rows were misread, send all again with `owner encode --previous`."
                )
        return replace(self, earlier=earlier)

    def remarks(self, headers: tuple[str, ...]) -> list[str]:
        """For printing: the order of each whole name, and any exchange of columns."""
        remarks = []
        for subject, order in self.orders.items():
            if order == _EXCHANGED:
                given, family = (headers[self.headed[role][0]] for role in ("given", "family"))
                remarks.append(
                    f"The name columns were exchanged: {given} holds the family names, and "
                    f'{family} the given names. --map "{given}=given" overrides that.'
                )
            elif subject == "name" or order != _USUAL[subject]:
                remarks.append(
                    f"Names without a comma in {headers[self.headed[subject][0]]} were read as "
                    f"{order}; --name-order overrides that."
                )
        return remarks


def _subjects(roles: Roles) -> list[str]:
    two_columns = "name" not in roles and {"given", "family"} <= roles.keys()
    return [role for role in _WHOLE_NAMES if role in roles] + [_TWO_COLUMNS] * two_columns
