import polars as pl
import pytest
from faker import Faker

from bloomlink_common.errors import BloomlinkError
from bloomlink_common.study.schema import Field, Names
from bloomlink_owner.reading import ReadOptions, open_table
from tests.commands import SHARED, needs_shared
from tests.owner.reading.tables import read, sources


def recognised(headers, **options):
    frame = pl.DataFrame({header: ["z"] for header in headers})
    return sources(open_table(frame, ReadOptions(**options)))


@pytest.mark.parametrize(
    "headers",
    [
        "First Name,LAST_NAME,DOB,Gender,Address,ZIP Code,City,Phone Number",
        "PatientFirstName,PATIENTLASTNAME,BirthDate,sex_code,addr_line_1,postal_cd,Town,Mobile",
        "pat_fname,pat_lname,pt_birth_dt,SEX,res_street_address,zip5,res_city_desc,full_phone_number",
        "src_given_name,src_surname,Date of birth (UTC),Sex at birth,Street,Postcode,Suburb,Tel.",
        "Nome,Sobrenome,Data de Nascimento,Sexo,Endereço,CEP,Município de residência,Telefone",
        "PRIMEIRO_NOME,ULTIMO_NOME,DT_NASC,CS_SEXO,NM_LOGRADOURO,NU_CEP,CODMUNRES,NU_TELEFONE",
        "Nombre,Apellidos,Fecha de nacimiento,Género,Dirección,Código postal,Ciudad,Teléfono",
        "Vorname,Name,Geb.-Datum,Geschlecht,Straße,PLZ,Wohnort,Telefonnummer",
        "Prénom,Nom,Date de naissance,Sexe,Adresse,Code postal,Ville,N° de téléphone",
        "prenom,nom de famille,né(e) le,genre,rue,CP,commune,portable",
    ],
)
def test_headers_are_recognised_by_meaning_in_any_order(headers):
    fields = ["given", "family", "birth_date", "sex", "street", "postcode", "place", "phone"]
    expected = {field: [header] for field, header in zip(fields, headers.split(","), strict=True)}
    assert recognised(headers.split(",")) == expected
    assert recognised(reversed(headers.split(","))) == expected


def test_columns_that_identify_nobody_or_somebody_else_are_ignored():
    others = (
        "income,occupation,diagnosis,admission date,visit_date,doctor_name,GP surname,MRN,rec_id"
        ",patient_id,record number,unique_id,cluster,hospital city,drug name,father_dob,age,year"
        ",emergency contact phone,spouse_first_name,nome do médico,estado civil,ip address,status"
        ",patient number,file name,race_code,email_verified,birth_weight,county_id,contact_date"
    )
    assert recognised(["surname", *others.split(",")]) == {"family": ["surname"]}


def test_each_sort_of_shared_number_has_its_own_field():
    assert recognised(["CNS", "passport_no", "soc_sec_id"]) == {
        "identifier": ["soc_sec_id"],
        "identifier2": ["CNS"],
        "identifier3": ["passport_no"],
    }


def test_the_likelier_of_two_columns_wins():
    found = recognised(["mail_city", "res_city", "maiden name", "last name", "county", "state"])
    assert found == {"family": ["last name"], "place": ["res_city"], "region": ["state"]}


def test_two_family_names_are_one_field_and_a_mother_is_another():
    found = recognised(["apellido materno", "apellido paterno", "nombre de la madre"])
    assert found["family"] == ["apellido paterno", "apellido materno"]
    assert found["mother"] == ["nombre de la madre"]


def test_the_mapping_option_overrides_headers():
    mapping = {"JOB": "text", "city": "ignore", "who": "last name", "first name": "middle"}
    found = recognised(["job", "city", "who", "first name", "surname"], mapping=mapping)
    assert found == {"middle": ["first name"], "family": ["who"], "text": ["job"]}


@pytest.mark.parametrize(
    ("mapping", "message"), [({"b": "given"}, "no column b"), ({"a": "shoe"}, "meaning shoe")]
)
def test_a_mistaken_mapping_is_refused(mapping, message):
    with pytest.raises(BloomlinkError, match=message):
        recognised(["a"], mapping=mapping)


def test_a_study_may_name_its_fields_freely_and_ask_for_one_that_the_file_lacks():
    table = open_table(pl.DataFrame({"Nachname": ["Lee"]}))
    fields = [Field(name="surname", kind="family"), Field(name="phone", kind="phone")]
    assert table.cleaned(fields, Names.SPLIT).to_dicts() == [{"surname": "lee", "phone": None}]
    assert "(no column)" in table.mapping(fields)


@pytest.mark.parametrize("header", [True, False])
def test_values_speak_when_headers_do_not(tmp_path, header):
    fake = Faker("en_US")
    fake.seed_instance(1)
    makers = {
        None: lambda: fake.date_between("-2y").isoformat(),
        "family": fake.last_name,
        "given": fake.first_name,
        "birth_date": lambda: f"{fake.date_of_birth():%m/%d/%Y}",
        "sex": lambda: fake.random_element("MF"),
        "street": fake.street_address,
        "place": fake.city,
        "region": lambda: fake.state_abbr(False, False),
        "postcode": fake.zipcode,
        "phone": lambda: fake.numerify("(###) ###-####"),
        "email": fake.email,
        "identifier": fake.ssn,
    }
    columns = {
        f"column{n}": [make() for _ in range(80)] for n, make in enumerate(makers.values(), 1)
    }
    pl.DataFrame(columns).write_csv(tmp_path / "a.csv", include_header=header)
    table = open_table(tmp_path / "a.csv")
    expected = {field: [f"column{n}"] for n, field in enumerate(makers, 1) if field}
    assert table.rows == 80
    assert sources(table) == expected | {"unit": expected["street"]}


@needs_shared
@pytest.mark.parametrize(
    ("file", "fields"),
    [
        ("rldata10000/a", "given middle family birth_date"),
        ("households_br/a", "given middle family mother birth_date sex place"),
        ("historical_50k/a", "given family birth_date sex postcode birth_place"),
        ("anonlink_5party/d", "given family birth_date sex place phone"),
        ("febrl4/b", "given family birth_date street unit postcode place region"),
        ("pseudopeople_3party/b", "given middle family street unit postcode place region"),
    ],
)
def test_the_labelled_sets_need_no_mapping(file, fields):
    table = open_table(SHARED / "data" / f"{file}.csv")
    assert table.cleaned(table.fields, Names.SPLIT).columns == fields.split()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"name": ["Ann Lee"], "surname": ["Lee"]}, ("ann", None, "lee")),
        ({"name": ["Ann"], "surname": ["Lee"]}, ("ann", "lee")),
        ({"house_num": ["12"], "street_address": ["12 Elm St"]}, ("12 elmst",)),
        ({"No": [1, 2, 3, 4], "street": ["12 Elm St"] * 4}, ("12 elmst",)),
        ({"ddd": ["11"], "telefone": ["3555-0142"], "unit": ["ICU"]}, ("135550142",)),
        ({"year": [2023] * 30, "month": [1] * 30, "day": [2] * 30, "sex": ["F"] * 30}, ("f",)),
    ],
)
def test_a_header_is_read_in_the_light_of_the_other_columns(columns, expected):
    assert read(pl.DataFrame(columns)).row(0) == expected
