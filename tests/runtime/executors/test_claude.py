"""What is particular to Claude Code."""

from agent_clis import DONE, HANDOFF, needs_clis
from msgspec.structs import replace
from sites import CODER, SCHEMA, write

from teamwright.compiler.plan import McpServer, ToolSet
from teamwright.runtime.processes import process

pytestmark = needs_clis
CLAUDE = {"kind": "claude"}


def test_it_takes_any_schema_and_the_answer_is_held_to_the_original(place, model):
    notes = {"$ref": "#/$defs/note", "x-own": 1}
    schema = SCHEMA | {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"note": {"type": "string", "pattern": "^N"}},
        "properties": SCHEMA["properties"] | {"notes": notes},
    }
    model.plays({"json": HANDOFF | {"notes": "x"}}, reminded=[{"json": HANDOFF | {"notes": "Now"}}])
    assert place.ask(CLAUDE, schema=schema).handoff["notes"] == "Now"
    assert "StructuredOutput" in model.offered


def test_its_shell_reads_neither_credentials_nor_the_journal(place, model):
    write(place.home, {".config/gh/hosts.yml": "hidden-text"})
    write(place.state, {"journal": "hidden-text"})
    model.plays({"shell": f"cat ~/.config/gh/hosts.yml {place.state}/journal; echo $((6 * 7))-seen"}, DONE)
    assert place.ask(CLAUDE).handoff and "42-seen" in model.heard and "hidden-text" not in model.heard


def test_its_sandbox_leaves_no_file_behind_when_it_is_killed(place, model, monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0)
    model.plays({"shell": "touch made; sleep 100"})
    assert place.ask(CLAUDE, idle_timeout=3).failure.category == "timeout"
    assert [path.name for path in place.folder.rglob("*") if path.is_file()] == ["made"]


def test_an_mcp_server_that_does_not_start_ends_the_job(place, model):
    model.plays({"shell": "sleep 100"})
    broken = ToolSet(name="tickets", mcp=McpServer(command=("sh", "-c", "echo no luck >&2; exit 3")))
    failure = place.ask(CLAUDE, role=replace(CODER, tools=("shell", "tickets")), tools=(broken,)).failure
    assert failure.category == "executor" and "`tickets`" in failure.detail and "no luck" in failure.detail
