"""Households, and each member's role, sex and day of birth."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.random import Generator

from bloomlink.synth.recipe import Country
from bloomlink_common.arrays import Bytes, Flags, Indexes, Integers

_YEAR = 365.25
_LAST_DAY = int(55 * _YEAR)  # days count from 1970
_SIZES = {Country.US: (0.26, 0.35, 0.19, 0.135, 0.065), Country.BR: (0.42, 0.38, 0.2)}
"""The shares of households with one member, two members and so on."""
_TWINS = {Country.US: 0.034, Country.BR: 0.019}
"""The share of those who follow a sibling who are that sibling's twin."""
_SPOUSES = 0.75
_JUNIORS = 0.047


class Role(IntEnum):
    HEAD = 0
    SPOUSE = 1
    CHILD = 2
    TWIN = 3  # born with the person before
    JUNIOR = 4  # a son with the name of the head


@dataclass(frozen=True)
class Demography:
    """One entry for each person. A household's members are consecutive."""

    household: Indexes
    first: Indexes
    """The household's first member."""
    role: Bytes
    male: Flags
    born: Indexes
    """Days since 1970."""


def household_starts(
    country: Country, count: int, borders: Integers, least: int, random: Generator
) -> Flags:
    """Which people begin a household. None spans a border; elsewhere none is below `least`."""
    shares = np.array(_SIZES[country][least - 1 :])
    places = np.cumsum(least + random.choice(len(shares), count, p=shares / shares.sum()))
    starts = np.zeros(count, bool)
    for marks in (places, np.append(borders, 0)):
        starts[marks[marks < count]] = True
    return starts


def draw_demography(country: Country, starts: Flags, random: Generator) -> Demography:
    """A US household is a couple and their children; a Brazilian one is a mother's children."""
    count = len(starts)
    household = np.cumsum(starts, dtype=np.int32) - 1
    first = np.flatnonzero(starts).astype(np.int32)[household]
    male = random.random(count) < 0.5
    role = np.full(count, Role.CHILD, np.uint8)
    if country == Country.US:
        role[starts] = Role.HEAD
        role[(np.arange(count) == first + 1) & (random.random(count) < _SPOUSES)] = Role.SPOUSE
        male = np.where((role == Role.SPOUSE) & (random.random(count) < 0.97), ~male[first], male)
        born = _us_birthdays(role, first, random)
    else:
        eldest = random.uniform(-27, 42, count)[first]
        born = ((eldest + random.uniform(0, 10, count)) * _YEAR).astype(np.int32)
    child = role == Role.CHILD
    twin = child & np.roll(child, 1) & ~starts & (random.random(count) < _TWINS[country])
    twin &= ~np.roll(twin, 1)
    born[twin] = np.roll(born, 1)[twin]
    role[twin] = Role.TWIN
    son = child & ~twin & male & male[first] & (role[first] == Role.HEAD)
    role[son & (random.random(count) < _JUNIORS)] = Role.JUNIOR
    return Demography(household, first, role, male, born)


def _us_birthdays(role: Bytes, first: Indexes, random: Generator) -> Indexes:
    count = len(role)
    head = (random.uniform(-35, 31, count) * _YEAR)[first]
    spouse = head + random.uniform(-5, 5, count) * _YEAR
    child = random.uniform(head + 20 * _YEAR, np.minimum(head + 40 * _YEAR, _LAST_DAY))
    return np.choose(role, [head, spouse, child]).astype(np.int32)
