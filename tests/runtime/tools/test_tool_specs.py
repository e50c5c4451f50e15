import json

import msgspec
import pytest
from sites import write

from teamwright.compiler import api
from teamwright.compiler.plan import ImageModel, ToolSet
from teamwright.compiler.resolve.team import TeamResolver
from teamwright.runtime.tools import requirements


@pytest.mark.parametrize(
    ("spec", "rule"),
    [
        ('commands: {a: {run: "dig {{ host }}", arguments: {host: {type: string}}}}', "shell-template"),
        ('commands: {a: {run: [sh, -c, "{{ host }}"], arguments: {host: {}}}}', "shell-injection"),
        ('commands: {a: {run: [dig, "{{ hots }}"], arguments: {host: {}}}}', "unknown-name"),
        ("commands: {a: {run: [dig], arguments: {host: {type: text}}}}", "bad-schema"),
        ('mcp: {command: [server, "{{ task }}"]}', "shell-template"),
        (f"mcp: {{command: [server, --key, ghp_{'a1' * 18}]}}", "literal-secret"),
        ("mcp: {command: [server], env: {TOKEN: value}}", "bad-value"),
        ("mcp: {command: [server], url: 'http://localhost/'}", "one-of"),
        ("built_in: [read_files]", "bad-value"),
    ],
)
def test_a_mistake_in_a_tool_spec_is_found(place, spec, rule):
    write(place.user, {"specs/tools/mine.yaml": spec})
    assert [each.rule for each in api.lint(place.user)] == [rule]


@pytest.mark.parametrize(
    ("member", "warned"),
    [
        ("implementer: {tools: [memory, system]}", False),
        ("investigator: {tools: [files, docx]}", False),
        ("implementer: {tools: [docx]}", True),
        ("investigator: {tools: [web-search]}", True),
        ("investigator: {tools: [tracker]}", True),
    ],
)
def test_unattended_tools_are_those_that_write_or_reach_outside(place, member, warned):
    write(place.user, {"specs/teams/night.yaml": f"autonomy: autonomous\nmembers:\n  {member}\n"})
    assert [each.rule for each in api.lint(place.user)] == ["unattended-tools"] * warned


def test_images_need_their_providers_key(place):
    images = ToolSet(name="art", built_in=("generate_image",), image=ImageModel(model="openai/gpt-image-1"))
    assert "OPENAI_API_KEY" in requirements.problem(images).cause
    place.setenv(OPENAI_API_KEY="made-up-key")
    assert requirements.problem(images) is None


def test_an_agent_cli_cannot_be_given_a_subagent(place):
    write(place.user, {"specs/roles/lead.yaml": "function: worker\nexecutor: claude\ntools: [subagent]\n"})
    assert [each.rule for each in api.lint(place.user)] == ["executor-cannot"]


def test_every_key_of_a_tool_spec_reaches_the_tools(place):
    """The other tests of this folder start from the `ToolSet`."""
    command = {"run": ["dig"], "description": "Dig.", "arguments": {"host": {"type": "string"}}}
    command |= {"env": {"A": "b"}, "pass_env": ["A_KEY"], "timeout": 3}
    specs = {
        "web": {
            "description": "The web.",
            "built_in": ["search_web", "fetch_page", "generate_image"],
            "search": {"provider": "tavily", "url": "http://localhost/", "api_key_env": "A_KEY"},
            "private_hosts": ["wiki"],
            "image": {"model": "a/b", "api_base": "http://localhost/", "api_key_env": "B_KEY"},
        },
        "own": {"commands": {"dig": command}},
        "near": {"mcp": {"command": ["serve"], "env": ["A_KEY"], "allow": ["a"]}},
        "far": {"mcp": {"url": "http://localhost/", "token_env": "A_KEY"}},
    }
    write(place.user, {f"specs/tools/{name}.yaml": json.dumps(spec) for name, spec in specs.items()})

    def holds(whole, part):
        return all(holds(whole[key], part[key]) for key in part) if isinstance(part, dict) else whole == part

    cast = TeamResolver(api.open_catalog(place.user))
    assert all(holds(json.loads(msgspec.json.encode(cast.tool(it))), specs[it]) for it in specs)
