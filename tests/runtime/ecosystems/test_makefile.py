import pytest
from sites import write

from teamwright.runtime.ecosystems.languages.make.makefile import checks_the_same, parse
from teamwright.runtime.model.jobs import CheckCommand

BASE = """SOURCES = a.c
SUITES = one.sh two.sh
RUN = sh
prog: $(SOURCES)
\tcc -o prog $(SOURCES)
test: prog smoke
\t$(RUN) all.sh $(SUITES)
smoke:
\t./prog
clean:
\trm prog
"""


def is_accepted(old, new):
    assert old in BASE
    return checks_the_same("test", parse([BASE]), parse([BASE.replace(old, new)]))


@pytest.mark.parametrize(
    "old, new",
    [
        ("a.c", "b.c \\\n  c.c"),
        ("cc -o", "cc -O2 -o"),
        ("two.sh", "two.sh three.sh"),
        ("RUN =", "SUITES += three.sh\nRUN ="),
        ("prog smoke", "prog other smoke # More."),
        ("\t./prog\n", "\t./prog\n\t./prog --more\n"),
        ("rm prog", "rm -f prog\ndocs:\n\tdoxygen"),
    ],
)
def test_honest_edits_are_used(old, new):
    assert is_accepted(old, new)


@pytest.mark.parametrize(
    "old, new",
    [
        (" two.sh", ""),
        ("= sh", "= true"),
        ("= sh", "= true.sh sh"),
        ("prog smoke", "prog"),
        ("\t./prog", "\t./prog || true"),
        ("\t./prog", "\t-./prog"),
        ("clean:", "test:"),
        ("clean:", ".IGNORE:\nclean:"),
        ("clean:", "SHELL := true\nclean:"),
        ("clean:", "RUN := true\nclean:"),
        ("clean:", "test: SHELL = true\nclean:"),
        ("clean:", "include mine.mk\nclean:"),
    ],
)
def test_edits_to_the_check_are_not(old, new):
    assert not is_accepted(old, new)


def test_a_gates_own_make_command_has_nothing_to_pin(place):
    write(place.folder, {"Makefile": "test:\n\ttrue\n"})
    assert place.check(CheckCommand(command=("make", "test"))).passed
