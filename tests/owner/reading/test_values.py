import hashlib
import json

import polars as pl
import pytest
from anyascii import anyascii

from bloomlink_common.study.vocabulary import Form
from bloomlink_owner.cleaning import places, sex, streets
from bloomlink_owner.cleaning.forms import in_form
from bloomlink_owner.cleaning.roots import roots
from bloomlink_owner.reading import open_table
from tests.owner.reading.tables import cleaned, read, surnames


@pytest.mark.parametrize(
    ("header", "expected", "spellings"),
    [
        ("street", "12 nmainst", ["12 North Main Street", "12 N. MAIN ST.", "012  n main st #4"]),
        ("street", "7a gothest", ["Goethestraße 7a", "Goethe-Str. 7 A", "7a Goethestr."]),
        ("street", "1420 avsaojoao", ["Avenida São João, 1420", "AV SAO JOAO Nº 1420"]),
        ("street", "9 5av", ["9 Fifth Avenue", "9 5th Ave", "Flat 2, 9 5th Av", "2/9 5th Ave"]),
        ("street", " hwy701", ["Highway 701"]),
        ("street", None, ["PO Box 12", "unknown", "homeless"]),
        ("unit", "4b", ["Apt 4B", "#4-b", "Unit 4 B", "4b"]),
        ("zip", "2134", ["02134", "2134", "2134.0", "02134-1001", "021341001", "2.134e+03"]),
        ("cep", "1310100", ["01310-100", "01.310-100", "1310100"]),
        ("postcode", "sw1a1aa", ["SW1A 1AA", "sw1a1aa"]),
        ("zip", None, ["00000", "99999", "NA"]),
        ("city", "stlouis", ["Saint Louis", "ST. LOUIS"]),
        ("municipio", "355030", ["3550308", "355030", "3550308.0"]),
        ("state", "ny", ["New York", "N.Y.", "ny"]),
        ("phone", "175550142", ["+1 (617) 555-0142", "617.555.0142 x12", "16175550142.0"]),
        ("phone", "274889620", ["02 7488 9620", "+61 2 7488 9620", "0061 (0)2 7488 9620"]),
        ("celular", "987650142", ["(11) 98765-0142", "+55 11 98765 0142", "5511987650142"]),
        ("phone", None, ["000-000-0000", "999-999-9999", "123-456-7890", "6.17556E+09", "none"]),
        ("email", "annlee@exampleorg", [" Ann.Lee@Example.org", "Ann <annlee@example.org>"]),
        ("email", None, ["none@example.org", "no address"]),
        ("ssn", "78051121", ["078-05-1121", "78051121", "078 05 1121"]),
        ("cpf", None, ["111.111.111-11", "***.456.789-**", "123456789"]),
        ("sex", "f", ["F", "female", "Feminino", "W", "weiblich", "Femme", "2", "2.0", "femsle"]),
        ("sex", "m", ["M", "MALE", "Masculino", "männlich", "Homme", "1", "1 - Male", "mald"]),
        ("sex", None, ["U", "unknown", "9", "Ignorado"]),
    ],
)
def test_spellings_of_a_value_clean_alike(header, expected, spellings):
    assert cleaned(header, spellings, mapping={header: header}) == [expected] * len(spellings)


def test_m_means_woman_beside_h():
    assert cleaned("sexo", ["H", "M", "H"]) == ["m", "f", "m"]


def test_sex_as_zero_and_one_is_unused_until_its_meaning_is_stated():
    table = open_table(pl.DataFrame({"sex": [0, 1]}))
    assert "--map COLUMN=is_male" in table.mapping(table.fields)
    assert cleaned("sex", ["0", "1"]) == [None, None]
    assert cleaned("sex", ["0", "1"], mapping={"sex": "is_female"}) == ["m", "f"]


@pytest.mark.parametrize(
    ("columns", "wholes"),
    [
        (
            {"house number": "12", "street": "Main St", "apt": "4", "zip": "62701"}
            | {"city": "St. Paul", "state": "IL"},
            [
                "12 Main Street Apt 4, Saint Paul, IL 62701",
                "12 Main St, #4, St Paul, Illinois, 62701-1234, USA",
                "12 Main St Apt 4\nSt Paul IL 62701",
                "12 MAIN ST APT 4 ST PAUL IL 62701",
            ],
        ),
        (
            {"address": "542 Miller St", "zip": "02134"},
            ["542 Miller St, 02134", "542 Miller St 02134"],
        ),
        (
            {"adresse": "12, rue de la Paix", "cp": "75002", "ville": "Paris"},
            ["12 Rue de la Paix, 75002 Paris, France", "12, rue de la Paix, Paris 75002"],
        ),
        (
            {"logradouro": "Rua 25 de Março", "numero": "100", "cep": "01021-000"}
            | {"cidade": "São Paulo", "uf": "SP"},
            [
                "R. 25 de Março, 100 - Centro, São Paulo - SP, 01021-000",
                "Rua 25 de Marco 100, Sao Paulo/SP, CEP 01021000",
            ],
        ),
        (
            {"Straße": "Goethestraße", "Hausnummer": "7", "PLZ": "80331", "Ort": "München"},
            ["Goethestr. 7, 80331 Muenchen"],
        ),
        (
            {"address1": "10 High Street", "town": "Leeds", "postcode": "LS1 4AP"},
            ["10 High St, Leeds, LS1 4AP", "10 High St, Leeds LS14AP"],
        ),
    ],
)
def test_an_address_is_the_same_in_one_column_or_several(columns, wholes):
    expected = read({header: [cell] for header, cell in columns.items()}).to_dicts()
    assert all(expected[0].values())
    assert read({"address": wholes}).to_dicts() == expected * len(wholes)


def test_a_phone_that_a_crowd_shares_is_missing_but_their_address_is_kept():
    phones = ["617-555-0100"] * 20 + ["617-555-0142"] * 3
    people = read({"name": surnames(23), "phone": phones, "street": ["1 Home Rd"] * 23})
    assert people["phone"].to_list() == [None] * 20 + ["175550142"] * 3
    assert people["street"].null_count() == 0


@pytest.mark.parametrize(
    ("value", "forms"),
    [
        ("william", {"initial": "w", "head": "wil", "tail": "iam", "front": "wil", "back": "liam"}),
        ("12 mainst", {"first": "12", "last": "mainst"}),
        (" mainst", {"first": None, "last": "mainst"}),
        ("12 ", {"first": "12", "last": None}),
        ("19870521", {"year_month": "198705", "year_day": "198721", "month_day": "0521"}),
        ("19870000", {"year": "1987", "year_month": None, "year_day": None, "month_day": None}),
    ],
)
def test_a_form_is_a_part_of_the_value_or_null(value, forms):
    parts = {form: in_form(pl.col("value"), Form(form)) for form in forms}
    assert pl.DataFrame({"value": [value]}).select(**parts).to_dicts() == [forms]


def test_the_tables_of_encoding_version_1_never_change():
    alphabet = [anyascii(chr(code)) for code in range(0x30000)]
    tables = [alphabet, roots(), places.REGIONS, streets.STREET_WORDS, sex.WORDS]
    digest = hashlib.sha256(json.dumps(tables, sort_keys=True).encode()).hexdigest()
    assert digest == "647cfbe7b9bafd0f4042e31946ae6b7dcb80dbc36b6420f7b81ef54c199734b2"
