"""No column is lost in silence."""

import polars as pl
import pytest

from bloomlink_common.errors import BloomlinkError
from bloomlink_owner.reading import open_table
from bloomlink_owner.steps.drafting import check
from tests.owner.reading.tables import read, sources
from tests.owner.reading.writers import people

PEOPLE = people(200).drop("id").drop_nulls().cast(pl.String)
EXPECTED = read(PEOPLE)
PARTS = {
    "year": pl.col("dob").str.head(4),
    "month": pl.col("dob").str.slice(5, 2),
    "day": pl.col("dob").str.tail(2),
}


@pytest.mark.parametrize(
    ("column", "role"),
    [("first_name", "given"), ("last_name", "family"), ("dob", "birth_date"), ("street", "street")],
)
def test_an_unknown_header_over_a_needed_field_stops_until_it_is_mapped(column, role):
    frame = PEOPLE.rename({column: "qx_7k"})
    with pytest.raises(BloomlinkError, match=f'column qx_7k looks like.*"qx_7k={role}"'):
        read(frame)
    assert "Other commands will stop" in check(frame)
    assert read(frame, mapping={"qx_7k": role}).equals(EXPECTED)
    assert role not in read(frame, mapping={"qx_7k": "ignore"}).columns


def test_other_peoples_names_and_other_dates_stop_nothing():
    frame = PEOPLE.rename({"last_name": "doctor", "dob": "registration_date", "street": "clinic"})
    assert read(frame).columns == ["given", "sex", "postcode"]
    assert read(PEOPLE.with_columns(qx_7k="last_name")).equals(EXPECTED)


@pytest.mark.parametrize("column", ["dob", "sex", "last_name"])
def test_a_used_column_that_is_mostly_unreadable_stops_and_quotes_no_cell(column):
    junk = pl.when(pl.int_range(pl.len()) % 3 > 0).then(pl.lit("77/77")).otherwise(column)
    frame = PEOPLE.with_columns(junk.alias(column))
    with pytest.raises(BloomlinkError, match=f'"{column}=ignore"') as refusal:
        read(frame)
    assert "77" not in str(refusal.value)
    assert read(frame, mapping={column: "ignore"}).height == PEOPLE.height


def test_cells_that_say_they_are_empty_stop_nothing():
    silent = {"first_name": "Baby Girl", "dob": "1900-01-01", "sex": "U", "street": "PO Box 7"}
    frame = PEOPLE.with_columns(pl.lit(cell).alias(column) for column, cell in silent.items())
    assert read(frame)["family"].equals(EXPECTED["family"])


@pytest.mark.parametrize(
    "headers",
    [
        "dob_year dob_mon dob_day",
        "DOB_YR DOB_MO DOB_DY",
        "birth_year birth_mnth birth_day",
        "birth_year birth_xa birth_xb",
        "year_of_birth day_of_birth month_of_birth",
        "column5 column6 column7",
        "anno_nascita mese_nascita giorno_nascita",
    ],
)
def test_the_parts_of_a_birth_date_are_found(headers):
    parts = dict(zip(headers.split(), PARTS.values(), strict=True))
    assert read(PEOPLE.with_columns(**parts).drop("dob")).equals(EXPECTED)


def test_a_filled_column_beats_an_empty_one():
    parts = {f"{name}_of_birth": part for name, part in PARTS.items()}
    frame = PEOPLE.with_columns(**parts, gender_source_value="sex", gender_concept_id=0)
    frame = frame.with_columns(birth_datetime=pl.lit(None, pl.String)).drop("dob", "sex")
    assert read(frame).equals(EXPECTED)
    joined = PEOPLE.select(
        name=pl.format("{} {}", "first_name", "last_name"), first=pl.lit(""), last=pl.lit("")
    )
    assert sources(open_table(joined))["family"] == ["name"]


def test_values_overrule_a_header():
    assert read(PEOPLE.rename({"street": "city", "sex": "name"})).equals(EXPECTED)
    emails = PEOPLE.select(address=pl.format("{}@example.org", "zip"))
    assert read(emails).columns == ["email"]


@pytest.mark.parametrize(
    "headers",
    [
        "PAT_FIRSTNAME,PAT_LASTNAME,BIRTH_DATE,SEX,ADDRESS_STREET,ADDRESS_ZIP5,BIRTH_TIME",
        "nameFirst,nameLast,dateOfBirth,sexAssignedAtBirth,addrAtDxNoStreet,addrAtDxPostalCode",
        "Name--First,Name--Last,Date of Birth,Sex,Addr at DX--No & Street,Addr at DX--Postal Code",
        "PID.5.2,PID.5.1,PID-7,PID-8,PID_11_1,PID_11_5,PID-6",
        "Nome,Cognome,Data di nascita,Sesso,Indirizzo di residenza,CAP",
        "Voornaam,Achternaam,Geboortedatum,Geslacht,Straatnaam,Postcode",
        "Nombre,Apellidos,F. Nacimiento,Sex Assigned at Birth,add_street,C.P.",
    ],
)
def test_standard_layouts_and_more_languages_are_known(headers):
    table = open_table(pl.DataFrame({header: ["z"] for header in headers.split(",")}))
    assert sources(table) == {
        field: [header] for field, header in zip(EXPECTED.columns, headers.split(","), strict=False)
    }


@pytest.mark.parametrize(
    "headers",
    [
        "NOME,NOMEMAE,DTNASC,ENDRES,CEPRES,CODMUNRES,NUMSUS,DTOBITO,CODMUNOCOR",
        "NOMERNASC,NOMEMAE,DTNASC,ENDRES,CEPRES,CODMUNRES,NUMSUS,DTNASCMAE,NUMSUSMAE,NOMERESPO",
        "NM_PACIENT,NM_MAE_PAC,DT_NASC,NM_LOGRADO,NU_CEP,ID_MN_RESI,ID_CNS_SUS,ID_MUNICIP,SG_UF_NOT",
    ],
)
def test_brazils_registers_are_known(headers):
    found = sources(open_table(pl.DataFrame({header: ["z"] for header in headers.split(",")})))
    fields = ["family", "mother", "birth_date", "street", "postcode", "place", "identifier2"]
    assert [found.pop(field)[0] for field in fields] == headers.split(",")[:7]
    dates = {"death_date": ["DTOBITO"], "mother_birth_date": ["DTNASCMAE"]}
    assert [name for name in found if found[name] != dates.get(name)] == ["given", "middle"]


def test_a_dutch_prefix_joins_the_family_name_and_a_grandfather_is_no_father():
    apart = read({"tussenvoegsel": ["van der", None], "achternaam": ["Berg", "Smit"]})
    assert apart["family"].to_list() == ["vanderberg", "smit"]
    fathers = read({"FathersFather_Name": ["Al"], "Fathers_Name": ["Bo"]})
    assert fathers.to_dicts() == [{"father": "bo"}]
