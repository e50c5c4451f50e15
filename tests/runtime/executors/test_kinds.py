"""Each kind of executor has all of its parts, and generic code follows its declaration."""

import inspect
import json

import pytest

from teamwright.compiler.capabilities import CLIS, KINDS, PROVIDER_ALIASES
from teamwright.compiler.sources import PACKAGE
from teamwright.runtime.executors import adapter
from teamwright.runtime.sandbox import credentials


def test_the_schema_takes_exactly_the_declared_kinds():
    schema = json.loads((PACKAGE / "schemas/executor.json").read_text())
    entries = schema["dependentSchemas"]["kind"]["oneOf"]
    assert {entry["properties"]["kind"]["const"] for entry in entries} == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_an_adapter(kind):
    assert inspect.iscoroutinefunction(adapter(kind).call)


@pytest.mark.parametrize("kind", CLIS)
def test_an_agent_cli_has_a_built_in_spec_and_the_checks_that_preflight_calls(kind):
    assert (PACKAGE / f"specs/executors/{kind}.yaml").is_file()
    assert hasattr(adapter(kind), "logged_in")
    assert hasattr(adapter(kind), "sandbox_failure") == (CLIS[kind].sandbox != "ours")


def test_each_alias_names_a_built_in_spec():
    assert PROVIDER_ALIASES["claude-code"] == "claude"
    for name in PROVIDER_ALIASES.values():
        assert (PACKAGE / f"specs/executors/{name}.yaml").is_file()


def test_the_sandbox_hides_a_declared_login_in_the_home_folder_and_where_a_variable_moves_it(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    assert {tmp_path / ".claude.json", tmp_path / ".codex", tmp_path / "moved"} <= set(
        credentials.user_credentials()
    )
