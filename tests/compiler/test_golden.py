import re
import shutil
from pathlib import Path

import pytest

from teamwright.compiler.diagnostics import as_text
from teamwright.compiler.sources import KINDS, PACKAGE

GOLDEN = Path(__file__).with_name("golden")
RULES = sorted(folder.name for folder in GOLDEN.iterdir())


@pytest.mark.parametrize("rule", RULES)
def test_a_mistake_gives_one_finding(specs, assert_current, rule):
    shutil.copytree(GOLDEN / rule / "bad", specs.root / "specs")
    found = specs.lint()
    assert [each.rule for each in found] == [rule]
    assert_current(GOLDEN / rule / "findings.txt", as_text(found) + "\n")


@pytest.mark.parametrize("rule", RULES)
def test_the_mended_specs_are_clean(specs, rule):
    shutil.copytree(GOLDEN / rule / "good", specs.root / "specs")
    assert specs.lint() == []


def test_every_rule_has_golden_files_and_an_entry_in_the_docs():
    code = "".join(path.read_text("utf-8") for path in (PACKAGE / "compiler").rglob("*.py"))
    named = re.findall(r'(?:error|warning|fail|Malformed|Mistake)\)?\(\s*"([a-z-]+)",', code)
    named += [f"unknown-{kind}" for kind in KINDS if kind not in ("runtime", "scenario")]
    assert len(set(named)) > 30
    assert set(named) <= set(RULES)
    page = (PACKAGE / "docs/lint-rules.md").read_text("utf-8")
    assert sorted(re.findall(r"(?m)^### (.+)", page)) == RULES
