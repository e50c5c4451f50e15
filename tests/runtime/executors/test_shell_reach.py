"""The shells of Codex and Claude Code, in their own sandboxes, reach what a gate does and no more."""

import asyncio
import json
import sys

import pytest
from agent_clis import DONE, needs_clis
from msgspec.structs import replace
from sites import write

from teamwright.compiler.plan import Workspace
from teamwright.runtime.executors.claude import settings as claude_settings
from teamwright.runtime.executors.claude.sandbox import sandbox_settings
from teamwright.runtime.executors.codex import settings as codex_settings
from teamwright.runtime.executors.codex.permissions import permission_profile
from teamwright.runtime.runner.agent import run_agent

LOCAL_SERVERS = """
import asyncio, socket
asyncio.run(asyncio.to_thread(print))
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
socket.socket(socket.AF_UNIX).close()
print(f"{6 * 7}-served")
"""


def laid_out_as_a_run(place, name="run"):
    run, temps = place.state / "runs" / name, place.root / f"temps-{name}"
    context = replace(
        place.context,
        folder=run / "checkouts/1",
        cache=run / "checkouts/cache",
        temp=temps / "1",
        readable=(run / "store",),
        hidden=(temps,),
    )
    for folder in (context.folder, context.cache, context.temp, *context.readable):
        folder.mkdir(parents=True)
    return context


@needs_clis
@pytest.mark.parametrize("kind", ["codex", "claude"])
def test_it_runs_what_a_gate_can_and_reads_no_more(place, model, kind):
    place.setenv(DEPLOY_TOKEN="private-text", NPM_TOKEN="passed")
    place.workspace = Workspace(pass_env=("NPM_*",))
    context = laid_out_as_a_run(place)
    private = [
        "state/runs/run/journal.db",
        "state/runs/run/checkouts/2/file",
        "state/runs/earlier/journal.db",
        "temps-run/2/file",
        "home/.ssh/id_ed25519",
        "home/.codex/auth-of-mine",
    ]
    write(place.root, dict.fromkeys(private, "private-text") | {"state/runs/run/store/object": "stored-text"})
    script = f"""
        timeout 20 python servers.py
        curl -s --noproxy '' {model.url}/from-the-shell
        env; cd {place.root}; cat {" ".join(private)} state/runs/run/store/object
        touch state/runs/run/store/new state/runs/run/new
    """
    write(context.folder, {"look.sh": script, "servers.py": LOCAL_SERVERS})
    model.plays({"shell": "sh look.sh > seen 2>&1; true"}, DONE)
    assert asyncio.run(run_agent(place.agent_job({"kind": kind}), context, None)).handoff, place.logged
    seen = (context.folder / "seen").read_text()
    assert all(text in seen for text in ("42-served", "stored-text", "NPM_TOKEN=passed", "scripted 404")), (
        seen
    )
    assert "private-text" not in seen and "made-up-key" not in seen, seen
    assert not list(place.state.rglob("new"))


@needs_clis
@pytest.mark.parametrize("policy", ['exclude = ["MINE"]', 'filters = { MINE = "exclude" }'])
def test_codex_still_withholds_what_the_user_told_it_to(place, model, policy):
    place.setenv(MINE="my-text")
    with (place.home / ".codex/config.toml").open("a") as settings:
        settings.write(f"[shell_environment_policy]\n{policy}")
    model.plays({"shell": 'echo "[$MINE$MOCK_API_KEY]" > seen'}, DONE)
    assert place.ask({"kind": "codex"}).handoff, place.logged
    assert (place.folder / "seen").read_text() == "[]\n"


@needs_clis
@pytest.mark.parametrize("sandbox", [True, False])
def test_codex_puts_no_mount_point_in_a_folder_that_runs_share(place, model, sandbox):
    shared = place.root / "shared"
    place.workspace = Workspace(writable=(str(shared),), sandbox=sandbox)
    model.plays({"shell": f"touch {shared}/made; ls -A {shared} > seen"}, DONE)
    assert place.ask({"kind": "codex"}).handoff, place.logged
    assert (place.folder / "seen").read_text() == "made\n"


@needs_clis
@pytest.mark.parametrize("kind", ["codex", "claude"])
def test_its_key_is_withheld_without_a_sandbox_too(place, model, kind):
    place.workspace = Workspace(sandbox=False)
    model.plays({"shell": 'echo "[$ANTHROPIC_API_KEY$MOCK_API_KEY]" > seen'}, DONE)
    assert place.ask({"kind": kind}).handoff, place.logged
    assert (place.folder / "seen").read_text() == "[]\n"


def test_on_macos_codex_hides_no_folder_on_the_way_to_the_checkout(place, monkeypatch):
    context = laid_out_as_a_run(place)
    other = context.folder.with_name("2")
    other.mkdir()
    monkeypatch.setattr(sys, "platform", "darwin")
    paths = permission_profile(context)["filesystem"]
    assert paths[str(other.resolve())] == "deny"
    for folder in (context.folder, context.temp):
        assert all(paths.get(str(parent)) != "deny" for parent in folder.resolve().parents)


def test_codex_keeps_the_network_closed_if_the_user_closed_it(place):
    assert permission_profile(place.context)["network"] == {"enabled": True}
    write(place.home, {".codex/config.toml": "sandbox_workspace_write.network_access = false"})
    assert permission_profile(place.context)["network"] == {"enabled": False}


def test_codex_gets_the_secrets_of_the_chosen_provider_only(place):
    providers = """
        [model_providers.mine]
        env_key = "MY_KEY"
        env_http_headers = { X-Team = "TEAM_TOKEN" }
    """
    for chosen, secrets in {
        "openai": [],
        "mine": ["TEAM_TOKEN", "MY_KEY"],
        "amazon-bedrock": ["AWS_*"],
    }.items():
        write(place.home, {".codex/config.toml": f'model_provider = "{chosen}"\n{providers}'})
        assert codex_settings.own_secrets() == ["CODEX_*", *secrets]


def test_claude_gets_a_clouds_secrets_only_if_it_uses_that_cloud(place):
    assert "AWS_*" not in claude_settings.own_secrets({"CLAUDE_CODE_USE_BEDROCK": "0"})
    assert "AWS_*" in claude_settings.own_secrets({"CLAUDE_CODE_USE_BEDROCK": "1"})
    settings = {"env": {"CLAUDE_CODE_USE_VERTEX": "1"}, "apiKeyHelper": "echo $GATEWAY_KEY"}
    write(place.home, {".claude/settings.json": json.dumps(settings)})
    assert {"GOOGLE_APPLICATION_CREDENTIALS", "GATEWAY_KEY"} <= set(claude_settings.own_secrets({}))


def test_claude_keeps_to_the_hosts_that_the_user_lists(place):
    settings = {"sandbox": {"network": {"allowedDomains": ["example.com"]}}}
    write(place.home, {".claude/settings.json": json.dumps(settings)})
    assert "allowedDomains" not in sandbox_settings(place.context, [])["network"]


def test_on_macos_claude_can_read_what_it_can_write_and_listen_on_loopback(place, monkeypatch):
    context = laid_out_as_a_run(place)
    monkeypatch.setattr(sys, "platform", "darwin")
    settings = sandbox_settings(context, [])
    own = {str(folder.resolve()) for folder in (context.folder, context.temp, context.cache)}
    assert own <= set(settings["filesystem"]["allowRead"]) & set(settings["filesystem"]["allowWrite"])
    assert str(place.state.resolve()) in settings["filesystem"]["denyRead"]
    assert settings["network"]["allowLocalBinding"]


@needs_clis
def test_two_runs_of_codex_share_a_folder_beside_many_earlier_runs(place, model):
    shared = place.root / "shared"
    place.workspace = Workspace(writable=(str(shared),))
    write(place.state, {f"runs/earlier-{number:03}/journal.db": "" for number in range(300)})
    contexts = [laid_out_as_a_run(place, name) for name in ("first", "second")]
    model.plays(*({"shell": f"echo {step} >> {shared}/steps"} for step in range(5)), DONE)
    job = place.agent_job({"kind": "codex"}, timeout=240)

    async def both():
        await asyncio.gather(*(run_agent(job, context, None) for context in contexts))

    asyncio.run(both())
    assert len((shared / "steps").read_text().split()) == 10, place.logged
    paths = permission_profile(contexts[0])["filesystem"]
    assert str(place.state.resolve() / "runs/earlier-299") in paths
    assert len([path for path in paths if "earlier-" in path]) <= 100
