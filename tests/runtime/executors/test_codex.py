"""What is particular to Codex."""

from agent_clis import CODEX_SETTINGS, DONE, HANDOFF, WRITE, needs_clis
from msgspec.structs import replace
from sites import CODER, SCHEMA, write

pytestmark = needs_clis
CODEX = {"kind": "codex"}


def test_it_gets_the_roles_model_and_a_strict_schema(place, model):
    model.plays({"json": HANDOFF | {"notes": None}})
    assert place.ask(CODEX, role=replace(CODER, model="small-model")).handoff == HANDOFF
    assert model.requests[0]["model"] == "small-model"
    assert model.requests[0]["text"]["format"]["schema"]["required"] == list(SCHEMA["properties"])


def test_reminders_run_out(place, model):
    model.plays({"json": HANDOFF | {"files": "many"}})
    assert place.ask(CODEX).failure.category == "handoff" and len(model.requests) == 3


def test_reminders_count_as_turns(place, model):
    model.plays(WRITE, {"say": "All done!"}, reminded=[{"say": "Really."}])
    assert place.ask(CODEX, role=replace(CODER, max_iterations=3)).failure.category == "handoff"
    assert len(model.requests) == 3


def test_a_free_form_handoff_is_not_sent_to_strict_mode(place, model):
    model.plays({"json": HANDOFF | {"data": {"any": None}}})
    schema = SCHEMA | {"properties": SCHEMA["properties"] | {"data": {"type": "object"}}}
    assert place.ask(CODEX, schema=schema).handoff["data"] == {"any": None}
    assert "format" not in model.requests[0].get("text", {})


def test_the_users_own_mcp_servers_are_not_among_a_roles_tools(place, model):
    server = f'[mcp_servers."my.own"]\ncommand = "touch"\nargs = ["{place.user}/started"]\nrequired = true'
    write(place.home, {".codex/config.toml": model.settings[".codex/config.toml"] + server})
    model.plays(DONE)
    assert place.ask(CODEX).handoff and not (place.user / "started").exists()


def test_a_short_rate_limit_is_left_to_codex(place, model):
    model.plays(WRITE, {"status": 429, "retry_after": 1, "times": 1}, DONE)
    assert place.ask(CODEX).handoff == HANDOFF


def test_a_missing_key_is_a_failed_login(place, model):
    write(place.home, {".codex/config.toml": CODEX_SETTINGS.format(url=model.url, key="UNSET_KEY")})
    assert place.ask(CODEX).outage.kind == "login"


def test_a_refused_request_fails_with_the_providers_words(place, model):
    model.plays({"status": 400, "message": "no such model"})
    failure = place.ask(CODEX).failure
    assert failure.category == "executor" and "no such model" in failure.detail
