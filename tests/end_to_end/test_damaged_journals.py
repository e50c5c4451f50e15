"""A journal that is damaged in any way is refused with a cause and a remedy."""

import random
import sqlite3
from contextlib import closing, suppress

import pytest
from forking import project as project

from teamwright.compiler.errors import UserError
from teamwright.runtime.storage.journal import Journal

COPY = "UPDATE events SET event = (SELECT event FROM events WHERE seq = {}) WHERE seq = {}"
DAMAGE = {
    "DELETE FROM events": "the start of the run is missing",
    "DELETE FROM events WHERE seq = 1": "event 1 is missing",
    "DELETE FROM events WHERE seq IN (3, 4)": "event 3 is missing",
    "DROP TABLE events": "no such table",
    "UPDATE events SET event = NULL WHERE seq = 2": "event 2 has no valid",
    "UPDATE events SET at = NULL WHERE seq = 2": "event 2 has no valid",
    "UPDATE events SET at = 1e300 WHERE seq = 1": "event 1 has no valid",
    "UPDATE events SET event = substr(event, 1, 9) WHERE seq = 2": "event 2 cannot be read",
    COPY.format(2, 1): "the start of the run",
    COPY.format(1, 2): "event 2 does not fit",
    COPY.format(3, 2): "event 2 does not fit",
}


@pytest.fixture
def journal(project):
    project.blueprint({"id": "greet", "run": "echo hello"})
    project.live().passed()
    return next(project.folder.glob("state/**/journal.db"))


def load(path):
    with closing(Journal(path)) as journal:
        return journal.load()


def test_each_kind_of_damage_is_named(journal):
    whole = journal.read_bytes()
    for statement, cause in DAMAGE.items():
        journal.write_bytes(whole)
        with closing(sqlite3.connect(journal)) as db, db:
            db.execute(statement)
        with pytest.raises(UserError, match=f"is damaged: {cause}"):
            load(journal)


def test_an_empty_file_is_refused_by_status(project, journal):
    journal.write_bytes(b"")
    message = project.run("status").refused()
    assert "is damaged" in message and "still on the run's branch" in message
    assert "No run can be read" in project.run("history").expect(0).out


def test_random_damage_raises_nothing_but_a_refusal(journal):
    whole, chance, loaded = journal.read_bytes(), random.Random(1), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        damaged[chance.randrange(len(whole) // 4, len(whole))] = chance.randrange(256)
        journal.write_bytes(damaged)
        with suppress(UserError):
            load(journal)
            loaded += 1
    assert 0 < loaded < 300
