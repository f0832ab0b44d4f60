"""Small tables for the reading tests."""

import polars as pl
from faker import Faker

from bloomlink_common.study.schema import Names
from bloomlink_owner.reading import ReadOptions, open_table


def read(source, names=Names.SPLIT, **options):
    """Every cleaned field of a file, a frame or a dictionary of columns."""
    if isinstance(source, dict):
        source = pl.DataFrame(source, schema=dict.fromkeys(source, pl.String))
    table = open_table(source, ReadOptions(**options))
    return table.cleaned(table.fields, names)


def cleaned(header, cells, **options):
    """The values of the first field that one column supplies."""
    return read({header: cells}, **options).to_series().to_list()


def surnames(count):
    """So many different family names."""
    fake = Faker("en_US")
    fake.seed_instance(1)
    return [fake.unique.last_name() for _ in range(count)]


def sources(table):
    """Each field's headers."""
    headers = table.source.columns
    return {name: [headers[n] for n in columns] for name, columns in table.columns.items()}
