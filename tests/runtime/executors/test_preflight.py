"""Preflight and `doctor`. Small scripts stand in for the CLIs, which are only asked about themselves."""

import json

import pytest
from msgspec.structs import replace
from scenes import PLAN, stage
from sites import CALLER, CODER, write

from teamwright.compiler.api import compile_plan
from teamwright.compiler.capabilities import CLIS
from teamwright.compiler.plan import Limits, ToolSet
from teamwright.runtime import sandbox
from teamwright.runtime.control import preflight
from teamwright.runtime.git.repository import Repository
from teamwright.runtime.model.settings import Settings

ANSWER = {"status": "done", "summary": "looked", "findings": []}
EVENTS = (
    {"type": "item.completed", "item": {"type": "agent_message", "text": json.dumps(ANSWER)}},
    {"type": "turn.completed"},
)


def install(project, kind, version=None, logged_in=True):
    """Gives the file in which it notes how it was started."""
    starts, events = project.desk / f"{kind}.starts", "\n".join(map(json.dumps, EVENTS))
    status = json.dumps({"loggedIn": logged_in, "apiProvider": "firstParty"})
    (project.bin / kind).write_text(
        f"""#!/bin/sh
echo "$1" >> {starts}
case $1 in
--version) echo '{version or CLIS[kind].tested}';;
login) {"true" if logged_in else "echo Not logged in; false"};;
auth) echo '{status}';;
exec) echo '{events}';;
esac
"""
    )
    (project.bin / kind).chmod(0o755)
    return starts


@pytest.fixture
def team(project):
    """One reader, and no executor named."""
    del project.env["ORCHESTRATE_SUBAGENT_CLIENT"]
    project.spec("roles", "looker", {"function": "worker", "access": "read", "prompt": "Look."})
    project.spec("blueprints", "flow", {"stages": [{"id": "a", "role": "looker", "retries": 0}]})
    project.spec("teams", "default", {"blueprint": "flow", "goal": "Look."})
    return project


def causes(project, *words, code=1):
    return " ".join(
        it["cause"] for it in project.run("doctor", "--json", *words).expect(code).json["problems"]
    )


def test_without_an_agent_every_choice_is_named(team):
    out = team.run("doctor").expect(1).out.partition("No agent is installed")[2]
    assert all(cli.install in out for cli in CLIS.values()) and "`litellm`" in out and "`command`" in out


def test_doctor_passes_a_sound_machine_and_the_preview_starts_nothing(team):
    starts = install(team, "codex")
    team.run("--execute", "dry-run").expect(0)
    assert not starts.exists()
    found = team.run("doctor", "--json").expect(0).json
    assert found["ok"] and found["roles"][0]["executor"] == "codex"
    assert [(it["version"], it["logged_in"]) for it in found["agents"] if it["installed"]] == [
        ("0.177.4", True)
    ]
    assert "exec" not in starts.read_text()


def test_doctor_works_outside_a_repository(team):
    install(team, "codex")
    (team.root / ".git").rename(team.desk / "git")
    assert team.run("doctor", "--json").expect(0).json["repository"] is None


def test_a_missing_login_is_refused_unless_a_key_stands_in(team):
    install(team, "codex", logged_in=False)
    assert "codex login" in team.live().refused() and "not logged in" in causes(team)
    team.env["CODEX_API_KEY"] = "made-up-key"
    team.live().passed()


@pytest.mark.parametrize("version", ["0.99.0", "nonsense"])
def test_unknown_abilities_are_refused_where_a_role_depends_on_them(team, version):
    starts = install(team, "codex", version)
    assert "ORCHESTRATE_ALLOW_UNKNOWN_CAPABILITIES=1" in team.live().refused()
    assert "exec" not in starts.read_text()
    team.env["ORCHESTRATE_ALLOW_UNKNOWN_CAPABILITIES"] = "1"
    team.live().passed()


def test_a_release_older_than_the_newest_is_accepted(team):
    install(team, "codex", CLIS["codex"].oldest)
    team.live().passed()


def test_openais_usual_key_is_no_login_for_codex(team):
    install(team, "codex", logged_in=False)
    team.env["OPENAI_API_KEY"] = "made-up-key"
    assert "CODEX_API_KEY" in team.live().refused()


def test_claude_without_its_sandbox_is_refused_unless_the_team_wants_none(team):
    install(team, "claude")
    assert "socat" in team.live().refused()
    team.spec("teams", "default", {"blueprint": "flow", "workspace": {"sandbox": False}})
    assert not causes(team, code=0)


def test_doctor_finds_a_gate_that_cannot_start_and_specs_that_are_broken(team):
    install(team, "codex")
    team.spec(
        "blueprints", "flow", {"stages": [{"id": "a", "role": "looker"}], "gates": [{"run": "go test"}]}
    )
    assert "go: not found" in causes(team)
    team.spec("blueprints", "flow", {"stages": [{"id": "a", "role": "nobody"}]})
    assert "nobody" in causes(team)


def test_preflight_none_skips_the_checks_but_not_the_live_flag(team):
    starts = install(team, "codex", "0.99.0", logged_in=False)
    team.spec("teams", "default", {"members": {"looker": {"tools": ["files"]}}})
    refusal = team.run("flow", "--task", "Look.", "--execute", "live", "--preflight", "none").refused()
    assert "ORCHESTRATE_EXECUTE_LIVE" in refusal
    team.live("--preflight", "none").passed()
    assert starts.read_text() == "--version\nexec\n"


def test_a_subagent_is_refused_for_a_cli(team):
    install(team, "codex")
    team.spec("teams", "default", {"members": {"looker": {"tools": ["shell", "subagent"]}}})
    assert "cannot hold a subagent" in team.live().refused()


@pytest.fixture
def old_clis(place, monkeypatch):
    """On a machine with no sandbox. None may be set to work."""
    script = f'#!/bin/sh\n[ "$1" = --version ] && echo 0.1.0 || echo > {place.home}/started'
    for kind in ("codex", "gemini"):
        write(place.home, {kind: script})
        (place.home / kind).chmod(0o755)
    place.setenv(PATH=place.home)
    monkeypatch.setattr(sandbox, "available", lambda: None)
    monkeypatch.delenv(sandbox.ALLOW_UNCONFINED)
    yield
    assert not (place.home / "started").exists()


def test_a_role_that_an_item_names_is_checked_as_its_job_starts(place, old_clis):
    def refusal(*tools):
        caller, role = replace(CALLER, item={"role": CODER.name}), replace(CODER, tools=tools)
        return place.ask({"kind": "codex"}, caller=caller, role=role).failure.detail

    assert "`shell`" in refusal("files") and "older" in refusal("shell")


def test_no_shell_runs_unconfined_even_without_preflight(place, old_clis):
    assert "cannot be held" in place.ask({"kind": "gemini"}).failure.detail
    role, mine = replace(CODER, tools=("mine",)), ToolSet(name="mine", built_in=("bash",))
    assert "no sandbox" in place.ask({"kind": "gemini"}, role=role, tools=(mine,)).failure.detail


def test_neither_the_demo_nor_a_scenario_starts_an_installed_cli(team):
    starts = [install(team, kind) for kind in CLIS]
    team.spec("roles", "implementer", {"extends": "implementer", "executor": "claude"})
    env = {"ORCHESTRATE_SUBAGENT_CLIENT": "codex", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for started in [team.start("demo", env=env), team.start("test", "solo", env=env)]:
        started.finish().expect(0)
    assert not any(path.exists() for path in starts)


def test_a_budget_must_hold_for_the_roles_that_an_item_may_name(project):
    def refusals(for_each):
        planning = [PLAN] if isinstance(for_each, str) else []
        project.blueprint(*planning, stage("build", for_each=for_each, needs=[it["id"] for it in planning]))
        settings = Settings(task="Go.", provider="claude", limits=Limits(max_cost_usd=5))
        found = preflight.problems(
            compile_plan(project.root, blueprint="flow"), settings, Repository(project.root)
        )
        return [it.cause for it in found if "budget" in it.cause]

    assert refusals("plan.tasks") == []
    project.spec("roles", "porter", {"function": "worker", "prompt": "Port it.", "executor": "stand-in"})
    assert refusals([{"id": "a"}]) == []
    for items in ("plan.tasks", [{"id": "a", "role": "porter"}]):
        (cause,) = refusals(items)
        assert "max_cost_usd" in cause and "stand-in" in cause and "porter" in cause


def test_the_preview_shows_an_executors_model_and_the_list_shows_descriptions(team):
    team.spec("executors", "dry", {"kind": "scripted", "model": "its-model", "description": "An actor."})
    team.spec("tools", "few", {"built_in": ["read_file"], "description": "A reader.", "version": 1})
    team.spec("runtimes", "here", {"kind": "local", "description": "A desk.", "version": 1})
    assert "on dry (its-model)" in team.run("--provider", "dry").expect(0).out
    listed = team.run("list").expect(0).out
    assert all(it in listed for it in ("An actor.", "A reader.", "A desk."))
