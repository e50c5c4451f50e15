"""A known failure excuses itself and nothing else, with each kind of report."""

import json
import random
import shutil

import pytest
from msgspec.structs import replace
from sites import write

from teamwright.runtime.ecosystems.toolkit.report import with_tests
from teamwright.runtime.engine import suites
from teamwright.runtime.model.jobs import CheckCommand, Checked, pack_tests

MARKS = {"P": "", "F": "<failure/>", "S": "<skipped/>", "E": "<skipped/><error/>", "2": "<failure/>" * 2}
COPY = CheckCommand(command="cp cases.xml out.xml; exit 1", junit="out.xml")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def standing(base, outcome, known="base"):
    return suites.assess(outcome, suites.SuiteRules(base, [known], ()))


def cases(rows, owner="Price", name="rounds"):
    return "".join(f'<testcase classname="{owner}" name="{name}">{MARKS[row]}</testcase>' for row in rows)


def reported(place, text):
    write(place.folder, {"cases.xml": f"<testsuites><testsuite>{text}</testsuite></testsuites>"})
    return place.check(COPY)


def before_and_after(place, files, changes):
    runners = place.found(files)
    base = place.check(*runners, timeout=600)
    assert base.passed is False and standing(base, base).green, base.output
    write(place.folder, changes)
    return standing(base, place.check(*runners, timeout=600))


@pytest.mark.parametrize("known", ["base", ["rounds"]])
@pytest.mark.parametrize(
    "before, after, green",
    [
        ("FPP", "FPP", True),
        ("FPP", "PFPP", True),
        ("FPP", "FPPS", True),
        ("FFP", "FPP", True),
        ("FPP", "FFP", False),
        ("FPP", "PFP", False),
        ("FPP", "FPPF", False),
        ("FPP", "FP", False),
        ("FPS", "FSS", False),
        ("FP", "FPE", False),
    ],
)
def test_rows_that_share_a_name(place, before, after, green, known):
    assert standing(reported(place, cases(before)), reported(place, cases(after)), known).green is green


def test_a_dropped_row_is_missing_unless_it_has_moved(place):
    old = cases("F", name="old")
    base = reported(place, old + cases("PPS"))
    assert standing(base, reported(place, old + cases("PS"))).missing == ("Price::rounds",)
    assert standing(base, reported(place, old + cases("P", "Moved"))).missing == ("Price::rounds",)
    assert standing(base, reported(place, old + cases("P") + cases("P", "Moved"))).green


def test_a_row_that_breaks_makes_a_red_suite_worse(place):
    base, outcome = reported(place, cases("FP")), reported(place, cases("FF"))
    terms = suites.SuiteRules(base, [], ())
    assert suites.no_worse(base, base, terms) and not suites.no_worse(outcome, base, terms)


def test_a_second_failure_of_a_red_test_is_new_and_may_go_again(place):
    one, two = reported(place, cases("F")), reported(place, cases("2"))
    assert standing(one, two).failing == ("Price::rounds[failure 2]",)
    assert standing(two, one).green


def test_a_result_without_rows_still_compares(place):
    stored = Checked(passed=False, report=pack_tests({"Price::rounds": "failed", "Price::adds": "passed"}))
    assert standing(stored, reported(place, cases("2PP") + cases("P", name="adds"))).green
    assert not standing(stored, reported(place, cases("FPP") + cases("PF", name="adds"))).green
    assert standing(reported(place, cases("FPP") + cases("P", name="adds")), stored).green


def test_no_row_that_turns_red_or_goes_is_excused():
    chance = random.Random(1)
    for _ in range(300):
        rows = ["failed", "passed", *chance.choices(["passed", "failed", "skipped"], k=chance.randrange(5))]
        chance.shuffle(rows)
        base = with_tests(Checked(passed=False), {"a::b": rows})
        assert standing(base, base).green
        at = chance.choice([at for at, state in enumerate(rows) if state == "passed"])
        worse = [*rows[:at], *chance.choice([["failed"], ["skipped"], []]), *rows[at + 1 :]]
        assert not standing(base, with_tests(Checked(passed=False), {"a::b": worse})).green


@pytest.mark.parametrize(
    "suite", ['<testsuite name="new" errors="1"/>', '<testsuite name="new"><error/></testsuite>']
)
def test_a_suite_that_fails_outside_its_cases(place, suite):
    base = reported(place, cases("F"))
    assert standing(base, reported(place, cases("F") + suite)).failing == ("new::(outside any test)",)


@pytest.mark.parametrize(
    "old, new, owners, text",
    [
        ("tests/test_old.py", "tests/test_new.py", ("tests.test_old", "tests.test_new"), "def test_{}(): 0"),
        ("a/test_it.py", "b/test_it.py", ("a.test_it", "b.test_it"), "def test_{}(): 0"),
        ("src/OldTest.java", "src/NewTest.java", ("shop.OldTest", "shop.NewTest"), "@Test void test_{}()"),
        ("old.test.js", "new.test.ts", ("Cart", "Cart"), "it('test_{}', () => 0)"),
        ("test/old.js", "test/new.js", ("Cart", "Cart"), "it('test_{}', () => 0)"),
    ],
)
def test_a_new_file_that_the_report_omits(place, old, new, owners, text):
    write(place.folder, {old: text.format("old"), "never_test.py": "import gone"})
    known = cases("F", owners[0], "test_old")
    base = reported(place, known)
    others = {"tests/test_helpers.py": "", "e2e/a.test.js": "", "b_test.go": ""}
    write(place.folder, {new: text.format("new")} | others)
    outcome = reported(place, known)
    assert [test.partition("::")[0] for test in standing(base, outcome).failing] == [new]
    assert standing(replace(base, rows=None), outcome).green
    assert standing(base, reported(place, known + cases("P", owners[1], "test_new"))).green


def test_jest_junits_report_of_a_file_that_does_not_load(place):
    write(place.folder, {"a.test.js": "it('loads a.js', () => 0)", "b.test.js": "require('gone')"})
    old = cases("P", " loads a.js", " loads a.js") + cases("FF", "Test suite failed to run", "b.test.js")
    base = reported(place, old)
    assert base.tests == {" loads a.js:: loads a.js": "passed", "b.test.js::(outside any test)": "broken"}
    write(place.folder, {"c.test.js": "it('adds', () => 0)"})
    assert standing(base, reported(place, old + cases("P", " adds", " adds"))).green


OLD = "import pytest\ndef test_old(): assert False\n"
BAD_TEARDOWN = "@pytest.fixture\ndef bad():\n    yield\n    raise OSError\n"


@pytest.mark.parametrize(
    "text",
    [
        OLD + BAD_TEARDOWN + "def test_new(bad): pytest.skip()",
        "import pytest\n" + BAD_TEARDOWN + "def test_old(bad): assert False",
    ],
    ids=["skipped-and-errs", "teardown"],
)
def test_pytest(place, text):
    assert before_and_after(place, {"test_a.py": OLD}, {"test_a.py": text}).failing


def test_pytests_subtests(place):
    text = "def test_a(subtests):\n  for n in (1, 2):\n    with subtests.test(n=n): assert n > {}"
    assert before_and_after(place, {"test_a.py": text.format(1)}, {"test_a.py": text.format(2)}).failing


def test_unittests_subtests(place):
    text = (
        "import unittest\nclass T(unittest.TestCase):\n  def test_a(self):\n    for n in (1, 2):\n"
        "      with self.subTest(n=n): assert n != {}"
    )
    runner = CheckCommand(command=("python", "-m", "unittest"), tool="unittest")
    results = []
    for bad in ("1", "2 ", "3  "):
        write(place.folder, {"test_a.py": text.format(bad)})
        results.append(place.check(runner))
    assert standing(results[0], results[1]).failing == ("test_a.py::T::test_a[(n=2)]",)
    assert standing(results[0], results[0]).green and standing(results[0], results[2]).green


NODE = "const {it} = require('node:test');"
RED_ROW = "it('rounds', () => { throw new Error() });"


@pytest.mark.parametrize(
    "script, head, more",
    [
        pytest.param("node --test", NODE, RED_ROW, marks=needs("node")),
        pytest.param("node --test", NODE, "it('new', (t) => { t.skip(); throw 1 })", marks=needs("node")),
        pytest.param("jest", "", RED_ROW, marks=needs("jest")),
        pytest.param("jest", "", "afterAll(() => { throw new Error() })", marks=needs("jest")),
        pytest.param("vitest --globals", "", RED_ROW, marks=needs("vitest")),
        pytest.param(
            "vitest --globals", "", "afterAll(() => { throw new Error('x') })", marks=needs("vitest")
        ),
        pytest.param("vitest --globals", "", "Promise.reject(new Error('x'))", marks=needs("vitest")),
        pytest.param("mocha", "", RED_ROW, marks=needs("mocha")),
        pytest.param("mocha", "", "after(() => { throw new Error() })", marks=needs("mocha")),
    ],
)
def test_node(place, script, head, more):
    files = {"package.json": json.dumps({"scripts": {"test": script}}), "test/a.test.js": head + RED_ROW}
    assert not before_and_after(place, files, {"test/a.test.js": head + RED_ROW + more}).green


@needs("node")
@pytest.mark.parametrize(
    "scripts",
    [
        {"test": "node --test test/a.js 2>&1 && node test/b.js"},
        {"test": "node --test test/a.js", "posttest": "node test/b.js"},
        {"test": "node --test test/a.js && node --test test/b.js"},
    ],
    ids=["step", "posttest", "second-suite"],
)
def test_a_step_after_the_tests(place, scripts):
    files = {"package.json": json.dumps({"scripts": scripts}), "test/a.js": NODE + RED_ROW, "test/b.js": ""}
    assert before_and_after(place, files, {"test/b.js": NODE + RED_ROW}).failing


@needs("cargo")
def test_the_doc_tests_of_one_item(place):
    library = "/// ```\n/// assert!({});\n/// ```\n/// ```\n/// assert!({});\n/// ```\npub fn f() {{}}"
    files = {
        "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": library.format("false", "true"),
    }
    changed = {"src/lib.rs": library.format("true", "false")}
    assert before_and_after(place, files, changed).failing == ("calc::f[doc]",)
