"""What headers mean, in English, Portuguese, Spanish, German, French, Italian and Dutch.

A header is looked up in lower-case ASCII with its words run together. The earlier of two synonyms
wins when a file has both. After a bar come the synonyms that count only as a whole header, because
in a longer one they may mean anything.
"""

SYNONYMS = {
    "given": """firstname givenname forename firstnames givennames forenames christianname fname
        firstnm namefirst namegiven primeironome prenome nomeproprio primernombre nombrepila vorname
        vornamen prenom prenoms voornaam voornamen roepnaam nomebattesimo
        | first given fn frstname nombres rufname voorletters""",
    "middle": """middlename middlenames middleinitial midlname midname mname namemiddle middlenm
        nomemeio segundonome segundonombre zweitervorname zweitname deuxiemeprenom
        | middle mi secondname othernames midinit minit""",
    "family": """lastname surname familyname lname lastnm namelast namefamily surnames sobrenome
        ultimonome apellidos apellido primerapellido apellidopaterno nachname familienname zuname
        nomfamille cognome achternaam familienaam geslachtsnaam
        | last family ln sname apelido nomusage paterno""",
    "former_family": """| maidenname birthname geburtsname nomnaissance namemaiden namebirthsurname
        geboortenaam meisjesnaam maiden maidensurname maidenlastname birthsurname birthlastname
        surnamebirth nee madchenname maedchenname nomjeunefille apellidosoltera nomesolteira
        sobrenomesolteira cognomenubile""",
    "former_given": "| nickname preferredname knownas apodo",
    "former_name": "| alias aliases aka namealias alsoknownas othername nomesocial",
    "suffix": """| suffix namesuffix suffixname lastnamesuffix generation generationalsuffix sfx
        agnome namesufx""",
    "second_family": """segundoapellido apellidomaterno secondsurname secondlastname
        | materno maternalsurname""",
    "mother_birth_date": "| maternaldob maternalbirthdate maternaldateofbirth",
    "family_prefix": "tussenvoegsel tussenvoegsels voorvoegsel voorvoegsels",
    "name": """fullname completename wholename nomecompleto nombrecompleto nombreyapellidos
        nombresyapellidos apellidosynombres nombreyapellido vollstandigername vollstaendigername
        vollername nomcomplet nomprenom nometprenom vorundnachname nomeecognome
        cognomeenome nomecognome cognomenome volledigenaam
        | name names nome nombre nom naam namefull displayname nomecivil nopaciente nmpaciente
        patient paciente nominativo""",
    "birth_date": """dateofbirth birthdate dob datebirth birthdt dtbirth birthdttm birthdatetime
        datanascimento datanasc dtnascimento dtnasc fechanacimiento fechanac fecnac geburtsdatum
        gebdatum gebdat geburtstag datenaissance datenaiss datanascita geboortedatum
        fnacimiento fechnac datnasc
        | birthday bdate bday born dateborn bornon birth nascimento nasc nacimiento fnac naissance
        ddn nele neele geboren geborenam dn brthdt natoil natail geboortedat gebdt""",
    "birth_year": """birthyear yearbirth yob dobyear birthyr anonascimento anonasc anonacimiento
        geburtsjahr annee anno jaarnaissance annonascita geboortejaar | by byear byr doby dobyy
        dobyyyy yearborn""",
    "birth_month": """birthmonth monthbirth dobmonth mesnascimento mesnasc mesnacimiento
        geburtsmonat mois mese maandnaissance mesenascita geboortemaand | bm bmonth mob dobm dobmm
        birthmo""",
    "birth_day": """daybirth dobday dianascimento dianasc dianacimiento journaissance giornonascita
        | bd dobd dobdd birthdom""",
    "death_date": """| dateofdeath datedeath deathdate dod deathdt dtdeath deathdatetime
        deceaseddate datedeceased deceaseddatetime died diedon datedied dataobito dtobito
        datafalecimento fechadefuncion fechafallecimiento fechamuerte sterbedatum todesdatum
        datedeces datadecesso datamorte overlijdensdatum datumoverlijden dthdt benedeathdt""",
    "birth_order": """| birthorder orderbirth multiplebirthorder setorder twinorder birthsequence
        birthrank ordemnascimento ordennacimiento ordenparto mehrlingsfolge geburtsreihenfolge
        rangnaissance ranggemellaire ordinenascita geboortevolgorde""",
    "year": "| year yyyy yy yr ano anio jahr annee",
    "month": "| month mm mes monat mois",
    "day": "| day dd dia tag jour giorno dag",
    "sex": """sex gender sexo genero geschlecht sexe sesso geslacht
        | sexatbirth birthsex genre mf gndr""",
    "is_male": "| male ismale",
    "is_female": "| female isfemale",
    "street": """streetaddress streetname addressline addrline logradouro strasse
        | street address addr fulladdress addressfull streetline road endereco enderecocompleto rua
        morada direccion direccioncompleta domicilio calle anschrift adresse adressecomplete str
        strassehausnummer strasseundhausnummer strassenr rue voie nomvoie nomerua nomelogradouro
        nombrecalle indirizzo via straat
        straatnaam adres add""",
    "house_number": """streetnumber housenumber housenum streetnum houseno streetno hausnummer
        hausnr huisnummer huisnr numerocivico | addressnumber buildingnumber stnum hnr numerocasa
        numeroendereco numerologradouro numeroexterior numerorue numerovoie civico house addnum
        addno addrnum addrno addressnum addressno""",
    "number": "| numero number num no nr nro n",
    "street_direction": "streetdirection predirection | streetdir predir",
    "street_type": "streettype streetsuffix | sttype tipologradouro tipovia typevoie",
    "unit": """unitnumber apartmentnumber aptnumber pobox complemento adresszusatz
        | unit apartment apt aptno aptnum unitnum unitno flat flatnumber suite apto apartamento piso
        numerointerior wohnung appartement complement complementadresse postfach interno
        toevoeging huisnummertoevoeging""",
    "postcode": """postcode zipcode postalcode zip cep codigopostal codpostal plz postleitzahl
        codepostal | postal pcode zipcd postalcd cp cap eircode pincode""",
    "place": """city town suburb municipality municipio cidade ciudad localidad wohnort ville
        commune citytown towncity | locality place village mun munic munres codmunres ibge
        localidade poblacion comuna ort stadt gemeinde localite citta comune woonplaats
        placeresidence plaats gemeente stad""",
    "region": """| state province region stateprovince uf estado provincia bundesland county
        departement departamento territory kanton canton provincie regione""",
    "birth_place": """birthplace placebirth birthcity citybirth birthtown townbirth naturalidade
        localnascimento municipionascimento cidadenascimento lugarnacimiento geburtsort
        lieunaissance villenaissance communenaissance luogonascita comunenascita
        geboorteplaats | pob codmunnasc""",
    "phone": """phone telephone phonenumber mobile cellphone mobilephone telefone telefono celular
        telefon telefonnummer | tel cell phoneno telno fone movil handy handynummer mobil
        mobilnummer rufnummer portable telemovel contactnumber contactno telefoon
        telefoonnummer mobiel cellulare""",
    "area_code": "| areacode areacd ddd vorwahl",
    "email": """email emailaddress emailadres correoelectronico courriel
        | mail correo mel adressemail""",
    # Each sort of number has its own field, so that two parties never compare different sorts.
    "identifier": """ssn socialsecuritynumber socialsecurity socsecid socsec cpf nationalid
        nationalidentity nationalinsurance nino dni curp personnummer codicefiscale aadhaar
        | sin nin ni ssno ssnum itin taxid tin tfn nif nie rut cedula documentoidentidad steuerid
        sozialversicherungsnummer svnr nir insee securitesociale seguridadsocial nss bsn pesel cpr
        burgerservicenummer codfiscale cf nationalidentifier nationalidnumber ppsn""",
    "identifier2": """nhs nhsnumber nhsno cns cartaosus cartaonacionalsaude medicare healthcard
        krankenversichertennummer | chi mbi ihi nhi kvnr versichertennummer medicareid sus""",
    "identifier3": "passport passaporte pasaporte passeport reisepass | passnummer",
    "identifier4": "driverslicense driverlicense driverslicence drivinglicence cnh | dln",
    "identifier5": "| rg identidade personalausweis medicaid medicaidid",
    "identifier6": "| nis pis pispasep",
}

PARENTS = {
    "mother": "mother mothers mom mum mae madre mutter mere moeder",
    "father": "father fathers dad pai padre vater pere vader",
}

FILLERS = """patient patients pat pt person persons client customer cust member participant subject
    student voter respondent applicant employee beneficiary resident individual child paciente pac
    pessoa cliente usuario cidadao aluno persona kunde patienten
    of the at s de di do da del du des der d la le
    home residential residence res residencia current legal primary main personal mailing postal
    administrative text txt std clean raw value desc code codigo cod cd co nm no nu ds tp sg cs c
    number num nr numero address addr add residenza
    paziente assistito"""
"""Words that leave a header's meaning as it is."""

PEOPLE = """doctor dr physician gp provider nurse surgeon clinician practitioner attending referring
    agent staff user spouse partner wife husband kin nok guardian guarantor emergency contact carer
    caregiver parent householder alias maiden previous former preferred nick medico profissional
    responsavel conjuge conyuge social arzt hausarzt medecin conjoint huisarts coniuge"""
"""Words that make a name another person's, or another of the same person's."""

OTHERS = f"""{PEOPLE} practice hospital clinic facility site pharmacy ward lab school employer
    company business organisation organization org office work branch store insurer payer head prior
    old birth death died admission discharge visit service event verified valid flag status type
    consent opt has is known length count soundex hash id country age ip mac web url file drug
    product identity estabelecimento unidade empresa escola obito ocorrencia internacao notificacao
    atendimento nascimento nasc anterior civil nacimiento klinik krankenhaus firma hopital employeur
    naissance deces registration registered enrolment enrollment start end created updated
    diagnosis dx hire issue expiry marriage entry exit decesso ricovero overlijden opname"""
"""Words that make a longer header someone else's, or about something else."""

FORMER_WORDS = """previous prev former prior old past earlier anterior antigo antiga previo fruherer
    fruhere frueherer fruehere ancien ancienne precedente vorige vorig"""
ALIAS_WORDS = "alias aka other alternate alternative alt preferred"
"""Beside the header of a name or an address, these make it another of the same person's."""

BIRTH_WORDS = """dob birth born bday birthdate birthday nasc nascimento nac nacimiento geb geburt
    naissance naiss nascita geboorte"""
DATE_PART_WORDS = {
    "birth_year": "year yr yyyy yy y ano anio jahr annee anno jaar",
    "birth_month": "month mon mnth mth mo mm m mes monat mois mese maand",
    "birth_day": "day dy dd dia tag jour giorno dag",
}
"""Beside one of the `BIRTH_WORDS`, these name a part of the birth date."""

LOCAL_NUMBERS = """mrn medicalrecord recordnumber recordid recid rowid uniqueid patientid patientno
    patientnumber personid clientid customerid memberid studentid voterid hospitalnumber chartnumber
    accountnumber prontuario matricula idpaciente codpaciente
    historiaclinica patid patientennummer ipp"""
"""A party's own numbers: no use to another party, and not for an analyst."""

PERSON_NUMBERS = "mrn medicalrecord medrec empi prontuario matricula historiaclinica nhc ipp pid"
NUMBERED = """patient pat pt person client customer member student voter subject participant
    individual bene beneficiary desynpuf hospital chart medrec ur paciente pessoa patienten
    paziente"""
NUMBER_WORDS = "id identifier no nr nbr num number nummer numero key ref code cod cd codigo codice"
"""Beside one of the `NUMBERED`, these may head a party's own numbers for people."""
NOT_OF_A_PERSON = """encounter claim episode stay case order specimen policy household family
    subscriber group account invoice national"""
