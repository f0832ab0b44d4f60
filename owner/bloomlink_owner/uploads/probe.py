"""Fixed test records, whose digest tells when two parties' software cleans or encodes unalike."""

import hmac

import polars as pl

from bloomlink_common.study.schema import Study
from bloomlink_common.study.vocabulary import Kind
from bloomlink_owner.reading import ReadOptions, open_table
from bloomlink_owner.reading.columns.roles import kind_of
from bloomlink_owner.schemes import Encoder
from bloomlink_owner.secret import Keys, Secret

_CELLS = {
    Kind.GIVEN: ("Dr. BILL", "Łukasz", "伟", "Maria José"),
    Kind.MIDDLE: ("É.", "N/A", "Þór", "de Fátima"),
    Kind.FAMILY: ("O'Brien-Müller Jr.", "Strauß", "王", "dos Santos Conceição"),
    Kind.PARENT: ("Ann van der Berg", "SMITH, Joan", "unknown", "Inês da Graça Araújo"),
    Kind.BIRTH_DATE: ("1987-05-21", "3 March 2001", "1900-01-01", "19641130"),
    Kind.SEX: ("Male", "m", "unknown", "Feminino"),
    Kind.STREET: ("12 N. Main Street Apt 4", "Goethestr. 7a", "n/a", "Av. São João, 1420"),
    Kind.UNIT: ("", "Flat 2-B", "#17", "apto 301"),
    Kind.POSTCODE: ("02134-1001", "sw1a 1aa", "00000", "40170-110"),
    Kind.PLACE: ("St. Louis", "Köln", "2927408", "São Paulo"),
    Kind.REGION: ("Missouri", "NRW", "-", "BA"),
    Kind.BIRTH_PLACE: ("Ft. Worth", "Łódź", "北京", "Ilhéus"),
    Kind.PHONE: ("+1 (617) 555-0142", "030/5550 142", "0000000000", "71 95550-0142"),
    Kind.EMAIL: ("Bill.OBrien+x@Example.org", " l_s@example.com", "none", "mjs@example.net"),
    Kind.IDENTIFIER: ("078-05-1121", "ab 12 34 56 c", "999999999", "012.345.678-91"),
    Kind.TEXT: ("Weaver", "Ærø 7", "NULL", "São Tomé"),
    Kind.SUFFIX: ("", "III", "Sr.", "Filha"),
    Kind.BIRTH_ORDER: ("1", "Twin B", "99", "3º"),
    Kind.MOTHER_BIRTH_DATE: ("1960-02-29", "", "7 Oct 1975", "19380412"),
    Kind.DEATH_DATE: ("2021-11-30T04:10:00", "9999-12-31", "2019", "14 jan 2024"),
}
"""Invented people. Changing a cell changes every probe digest, and so the encoding version."""


def probe_records(study: Study) -> pl.DataFrame:
    """The test records, with a column for each of the study's fields."""
    names = dict.fromkeys(("given", "middle", "family", *sorted(study.kinds)))
    return pl.DataFrame({name: _CELLS[kind] for name in names if (kind := kind_of(name))})


def probe_digest(study: Study, secret: Secret) -> bytes:
    """The keyed digest of the test records, after the same code that reads an owner's rows."""
    cells = probe_records(study)
    table = open_table(cells, ReadOptions(mapping={name: name for name in cells.columns}))
    records = Encoder(study, secret).encode(table.cleaned(study.fields, study.names))
    return hmac.digest(Keys.of(study, secret).derive("probe"), records.tobytes(), "sha256")
