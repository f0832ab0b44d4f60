"""The column names of standard layouts, as `header_key` writes them.

Names that the general synonyms already cover, such as PCORnet's PAT_FIRSTNAME, are not repeated.
Of two names for one role, the earlier wins. Under `ignore` stand names that would mislead.
"""

_OMOP = {
    "sex": "genderconceptid gendersourcevalue",
    "ignore": "gendersourceconceptid locationsourcevalue personsourcevalue",
}
_PCORNET = {
    "street": "addressstreet",
    "unit": "addressdetail",
    "postcode": "addresszip5 addresszip9",
    "ignore": "birthtime rawsex rawgenderidentity sexualorientation rawpatname addressid",
}
_NAACCR = {
    "sex": "sexassignedatbirth",
    "street": "addrcurrentnostreet addratdxnostreet",
    "unit": "addrcurrentsupplementl addratdxsupplementl",
    "place": "addrcurrentcity addratdxcity",
    "region": "addrcurrentstate addratdxstate",
    "postcode": "addrcurrentpostalcode addratdxpostalcode",
    "ignore": "namespouseparent nameprefix dateofbirthflag birthplacestate"
    " birthplacecountry countyatdx countycurrent followupcontactname followupcontactcity"
    " followupcontactstate followupcontactpostal followupcontactnost followupcontactsuppl",
}
_HL7_V2 = {
    "name": "pid5",
    "family": "pid51 pid511",
    "given": "pid52",
    "middle": "pid53",
    "birth_date": "pid7 pid71 datetimeofbirth",
    "sex": "pid8 pid81",
    "street": "pid111 pid1111 pid11",
    "unit": "pid112",
    "place": "pid113",
    "region": "pid114",
    "postcode": "pid115",
    "phone": "pid13 pid131 phonenumberhome",
    "email": "pid134",
    "identifier": "pid19 ssnnumberpatient",
    "birth_place": "pid23",
    "suffix": "pid54",
    "former_name": "pid9",
    "birth_order": "pid25",
    "death_date": "pid29 pid291 patientdeathdateandtime",
}
_SIM_AND_SINASC = {
    "name": "nomernasc",
    "street": "endres",
    "house_number": "numres",
    "unit": "complres",
    "postcode": "cepres",
    "identifier2": "numsus",
    "mother_birth_date": "dtnascmae",
    # In SINASC these describe the mother, the informant or the hospital.
    "ignore": "nomerespo numsusmae codmunnatu cepnasc",
}
_SINAN = {
    "name": "nmpacient",
    "mother": "nmmaepac",
    "street": "nmlogrado",
    "house_number": "nunumero",
    "unit": "nmcomplem",
    "place": "idmnresi comunres",
    "area_code": "nudddtel",
    "phone": "nutelefon",
    "identifier2": "idcnssus",
    "ignore": "idmunicip sgufnot idlogrado nmbairro nmreferen coufinf comuninf",
}

STANDARD_HEADERS = {
    key: (role, position)
    for layout in (_OMOP, _PCORNET, _NAACCR, _HL7_V2, _SIM_AND_SINASC, _SINAN)
    for role, keys in layout.items()
    for position, key in enumerate(keys.split())
}
"""Each name's role, and its place among the layout's names for that role."""
