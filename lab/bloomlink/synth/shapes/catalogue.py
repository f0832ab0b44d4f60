"""Every shape by name, in the order in which combined shapes are applied."""

from bloomlink.synth.shapes import exports, groups, several_values
from bloomlink.synth.shapes.admissions import ADMISSIONS
from bloomlink.synth.shapes.newborns import NEWBORNS
from bloomlink.synth.shapes.shape import Shape
from bloomlink_common.errors import BloomlinkError

SHAPES = {
    "plain": Shape(),
    "newborns": NEWBORNS,
    "village": groups.VILLAGE,
    "minority": groups.MINORITY,
    "juniors": several_values.JUNIORS,
    "two_surnames": several_values.TWO_SURNAMES,
    "mononyms": groups.MONONYMS,
    "care_homes": groups.CARE_HOMES,
    "shared_numbers": groups.SHARED_NUMBERS,
    "admissions": ADMISSIONS,
    "former_values": several_values.FORMER_VALUES,
    "many_spellings": groups.MANY_SPELLINGS,
    "frequent_patients": groups.FREQUENT_PATIENTS,
    "test_patients": groups.TEST_PATIENTS,
    "last_four": exports.LAST_FOUR,
    "clinic_address": exports.CLINIC_ADDRESS,
    "short_postcode": exports.SHORT_POSTCODE,
    "sex_inverted": exports.SEX_INVERTED,
    "shifted_column": exports.SHIFTED_COLUMN,
    "day_early": exports.DAY_EARLY,
    "day_month_swapped": exports.DAY_MONTH_SWAPPED,
    "default_date": exports.DEFAULT_DATE,
    "some_without_dates": exports.SOME_WITHOUT_DATES,
    "default_day": exports.DEFAULT_DAY,
    "first_of_january": exports.FIRST_OF_JANUARY,
    "year_only": exports.YEAR_ONLY,
    "cut_names": exports.CUT_NAMES,
    "initial_only": exports.INITIAL_ONLY,
    "swapped_columns": exports.SWAPPED_COLUMNS,
    "family_first": exports.FAMILY_FIRST,
}


def shapes_named(names: tuple[str, ...]) -> list[Shape]:
    if not set(names) <= SHAPES.keys():
        raise BloomlinkError(f"There is no such shape. Choose from: {', '.join(sorted(SHAPES))}.")
    return [shape for name, shape in SHAPES.items() if name in names]
