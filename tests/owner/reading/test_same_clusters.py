"""However one party saves its file, it links to a clean party in the same way."""

import polars as pl
import pytest

from tests.commands import succeed

COLUMN = pl.col


def american_variants(people, folder):
    born = COLUMN("born").str.to_date(strict=False)
    text = people.select(
        Address=pl.concat_str("street", "zip", separator=", ", ignore_nulls=True).str.replace(
            r" St\b", " Street"
        ),
        Gender=COLUMN("sex").replace({"F": "Female", "M": "Male"}),
        DOB=born.dt.strftime("%m/%d/%Y").fill_null("01/01/1900"),
        Surname=COLUMN("last").str.to_uppercase(),
        Forename="first",
        ID="id",
    ).fill_null("N/A")
    content = "Patients\r\n\r\n" + text.write_csv(separator="\t", line_terminator="\r\n")
    (folder / "a.tsv").write_bytes(content.encode("utf-16"))
    people.with_columns(
        COLUMN("zip").cast(int),
        birth_year=born.dt.year(),
        birth_month=born.dt.month(),
        birth_day=born.dt.day(),
    ).drop("born").write_excel(folder / "a.xlsx", position="B2")


def brazilian_variants(people, folder):
    born = COLUMN("born").str.to_date("%d/%m/%Y", strict=False)
    text = people.select(
        "id",
        Nome=COLUMN("name").str.replace("AO", "ÃO").str.to_titlecase(),
        Mãe="mother",
        Nascimento=born.dt.strftime("%d%m%Y"),
        Sexo=COLUMN("sex").replace({"F": "M", "M": "H"}),
    )
    (folder / "a.tsv").write_bytes(text.write_csv(separator=";").encode("cp1252"))
    people.with_columns(born).write_excel(folder / "a.xlsx")


def partition(folder, first):
    out = folder / f"{first}.out"
    succeed("bloomlink", "link", first, "b.csv", "--out", out, "--threads", 1, cwd=folder)
    rows = pl.concat(
        pl.read_csv(out / f"{party}.csv", infer_schema=False).with_columns(id=party + COLUMN("id"))
        for party in "ab"
    )
    return set(map(frozenset, rows.group_by("cluster_id").agg("id")["id"].to_list()))


@pytest.mark.parametrize(
    ("country", "fields", "headers", "write_variants"),
    [
        (
            "us",
            "given,family,birth_date,sex,street,postcode",
            "first last born sex street zip",
            american_variants,
        ),
        ("br", "name,mother,birth_date,sex", "name mother born sex", brazilian_variants),
    ],
)
def test_variants_of_a_file_give_the_same_clusters(
    tmp_path, country, fields, headers, write_variants
):
    succeed(
        "bloomlink",
        "synth",
        "--out",
        tmp_path,
        "--rows",
        300,
        "--country",
        country,
        "--fields",
        fields,
    )
    people = pl.read_csv(tmp_path / "a.csv", infer_schema=False)
    people.columns = ["id", *headers.split()]
    write_variants(people, tmp_path)
    expected = partition(tmp_path, "a.csv")
    assert 400 < len(expected) < 550
    assert partition(tmp_path, "a.tsv") == expected
    assert partition(tmp_path, "a.xlsx") == expected
