import json
import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamwright.compiler.globs import expand, matches, problem, shared_path
from teamwright.compiler.lint.driver import findings
from teamwright.compiler.resolve.catalog import Catalog
from teamwright.compiler.sources import BUILT_IN, KINDS, Source, SpecDirectory, read_spec_directory

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
SEGMENTS = st.sampled_from(["a", "b", "ab", "*", "**", "a*", "*b", "*a*", "b*a"])
GLOBS = st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join)
OWNERS = st.lists(GLOBS, min_size=1, max_size=2).map(tuple)
NAMES = ["a", "b", "x", "ab", "ba", "bab"]
PATHS = ["/".join(names) for depth in range(1, 5) for names in product(NAMES, repeat=depth)]
SHIPPED = read_spec_directory(BUILT_IN)


def oracle(owner):
    """The same language, as a regular expression."""
    spelt = [
        "".join("(/[^/]+)*" if part == "**" else "/" + part.replace("*", "[^/]*") for part in glob.split("/"))
        for glob in owner
    ]
    pattern = re.compile("|".join(spelt))
    return lambda path: bool(pattern.fullmatch(f"/{path}"))


@seeded
@given(OWNERS)
def test_matching_agrees_with_regular_expressions(owner):
    sample = PATHS[:260]
    assert [path for path in sample if matches(owner, path)] == list(filter(oracle(owner), sample))


@seeded
@given(st.lists(OWNERS, min_size=2, max_size=4))
def test_overlap_agrees_with_brute_force(owners):
    owns = [oracle(owner) for owner in owners]
    if shared := shared_path(*owners):
        assert all(each(shared) for each in owns)
    else:
        assert not [path for path in PATHS if all(each(path) for each in owns)]


@seeded
@given(OWNERS, OWNERS)
def test_lint_reports_two_unordered_writers_exactly_when_they_share_a_path(one, other):
    stages = [{"id": name, "run": "x", "owns": owns} for name, owns in (("one", one), ("other", other))]
    flow = Source("/specs/blueprints/flow.yaml", json.dumps({"stages": stages}).encode())
    catalog = Catalog(SpecDirectory(dict.fromkeys(KINDS, ()) | {"blueprint": (flow,)}, ()), SHIPPED)
    rules = [found.rule for found in findings(catalog, lambda _: False, None)]
    assert ("overlap" in rules) == bool(shared_path(one, other))


@pytest.mark.parametrize(
    ("pattern", "globs"),
    [
        ("./src", ("src/**",)),
        ("v1.2", ("v1.2/**",)),
        ("Makefile", ("Makefile",)),
        ("new", ("new/**",)),
        ("new.py", ("new.py",)),
        ("new.d/", ("new.d/**",)),
        ("pkg/*/", ("pkg/*/**",)),
        (".", ("**",)),
        ("a.{py,p{x,y}i}", ("a.py", "a.pxi", "a.pyi")),
        ("app/[id]/{slug}.tsx", ("app/[id]/{slug}.tsx",)),
    ],
)
def test_a_pattern_becomes_plain_globs(pattern, globs):
    assert expand([pattern], {"src": True, "v1.2": True, "Makefile": False}.get) == globs


@pytest.mark.parametrize(
    "pattern", ["", "/etc", "~/x", "C:\\x", "a/../..", "{a,..}/b", ".git/config", "a/.GIT", "{a,b}" * 40]
)
def test_a_pattern_that_cannot_be_owned_is_named(pattern):
    assert problem(pattern)


@pytest.mark.parametrize("pattern", [".github/**", ".gitignore", "a..b", "-rf", "한글 é.txt", "tab\there"])
def test_an_unusual_name_can_be_owned(pattern):
    assert problem(pattern) is None


def test_many_wildcards_do_not_backtrack():
    assert not matches(("*a" * 60 + "b", "**/a/" * 60 + "b"), "/".join(["a" * 200] + ["a"] * 200))
