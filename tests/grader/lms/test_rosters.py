import pytest

from grader.errors import UserError
from grader.lms import sheets
from grader.lms.people import Person
from grader.lms.rosters import read_roster

CLEAN = "id,first_name,last_name,email\n007,Hás,Äccents,accents@example.edu\n"


def read(tmp_path, content):
    path = tmp_path / "roster.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_roster(path, "lab01")


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "excel-on-windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode-text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old-mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "headings": CLEAN.replace("id,first_name,last_name,email", "ID,Given name,SURNAME,E-mail"),
    "title-and-empty-rows": "Class list, spring\n,,,\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "footer": CLEAN + "\nExported on 4 January 2027\n",
    "whole-name": 'Name,Email,Student ID\n"Äccents, Hás",accents@example.edu,007',
}


@pytest.mark.parametrize("way", SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, way):
    assert [entry.person for entry in read(tmp_path, SAVED[way]).entries] == [
        Person("Hás", "Äccents", {"id": "007", "email": "accents@example.edu"})
    ]


def test_a_canvas_gradebook_is_a_roster(tmp_path):
    roster = read(
        tmp_path,
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (4757)\n,,,,,Manual Posting\n"
        '    Points Possible,,,,,10.00\n"Time, On",101.0,S1,punctual,A,\n',
    )
    assert [entry.person for entry in roster.entries] == [
        Person("On", "Time", {"canvas": "101", "sid": "S1", "login": "punctual"})
    ]


def test_a_worksheet_in_another_language_is_read_by_its_shape(tmp_path):
    roster = read(
        tmp_path,
        "Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale,Modifiable,"
        "Dernière modification (travail),Dernière modification (note)\n"
        'Participant7,On Time,on@example.edu,Remis,,"20,00",Oui,"lundi 4 janvier 2027, 15:04",-\n',
    )
    (entry,) = roster.entries
    assert roster.system == "Moodle"
    assert entry.person == Person("On", "Time", {"email": "on@example.edu", "moodle lab01": "7"})
    assert entry.submitted == "lundi 4 janvier 2027, 15:04"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("007,On Time\n", "no header row"),
        (b"PK\x03\x04\x00\x00", "save it as"),
        ("id,name\n1,Time, On\n", "row 2 has more cells"),
        ('id,name\n1,"On Time\n2,Also On Time\n', "row 2: a quote is opened"),
        ("id,name\n1,On Time\n1,Another Person\n", "rows 2 and 3 give the id 1"),
        ("id,name\n2.02701E+11,On Time\n", "has rounded an id"),
        ("id,name\n" + "1,x\n" * 2**18, "limit of 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_roster_in_doubt_is_refused_with_the_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(sheets, "MAX_BYTES", 2**20)
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)
