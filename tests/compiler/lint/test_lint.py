import json

import pytest

from teamwright.compiler.diagnostics import as_text
from teamwright.compiler.errors import UserError
from teamwright.compiler.text.secrets import secret_spans

GHOST = "stages:\n  - id: a\n    role: ghost\n"


def test_mistakes_of_every_sort_come_in_one_pass(specs):
    specs.write(
        "blueprints/flow",
        """
        stages:
          - {id: a, role: implementer, retries: many, retries: 1}
          - {id: b, role: implementer, gates: [3, ghost]}
          - {id: c, role: ghost, needs: [nobody], prompt: "{{ tsak }}"}
          - {id: c, run: "echo {{ task }}"}
        """,
    )
    assert specs.rules() == [
        *("bad-value", "duplicate-key", "overlap", "bad-value", "unknown-gate"),
        *("unknown-role", "unknown-stage", "unknown-name", "duplicate-stage", "shell-template"),
    ]


@pytest.mark.parametrize("slip", ["neds: [a]", "needs: a", "needs: [aa]", "needs: [a, b]"])
def test_a_slip_in_needs_causes_no_further_findings(specs, slip):
    reader = "role: implementer, prompt: '{{ a.summary }}', back_to: a"
    stages = (
        f"- {{id: a, role: implementer}}\n- {{id: b, {reader}, {slip}}}\n- {{id: c, {reader}, needs: [b]}}"
    )
    specs.write("blueprints/flow", f"stages:\n{stages}")
    assert len(specs.errors()) == 1


@pytest.mark.parametrize(
    "slip", ["role: !ref judge", "run: ! grep x", "run: [echo, {{ task }}]", "run: !!set {}"]
)
def test_a_tag_or_bare_braces_hide_no_other_finding_and_cause_none(specs, slip):
    specs.write("blueprints/flow", f"stages: !!seq\n- id: a\n  {slip}\n- {{id: b, role: ghost}}")
    assert [(found.rule, found.line) for found in specs.lint()] == [
        ("yaml", 1),
        ("yaml", 3),
        ("unknown-role", 4),
    ]


def test_a_broken_spec_is_not_blamed_on_those_that_name_it(specs):
    specs.write("handoffs/survey", "properties: [")
    specs.write("roles/scout", "function: worker\nhandoff: survey\naccess: read")
    specs.write(
        "blueprints/flow", "stages: [{id: a, role: scout}, {id: b, run: x, needs: [a], when: a.risky}]"
    )
    assert specs.rules() == ["yaml"]


@pytest.mark.parametrize(
    ("folder", "spec"),
    [
        ("roles", "extends: NAME"),
        ("handoffs", "extends: NAME"),
        ("blueprints", "stages: [{id: s, uses: NAME}]"),
    ],
)
def test_a_cycle_among_specs_is_printed_once(specs, folder, spec):
    for name, other in ("ab", "bc", "ca", "da"):
        specs.write(f"{folder}/{name}", spec.replace("NAME", other))
    (found,) = specs.lint()
    assert "a -> b -> c -> a" in found.message


@pytest.mark.parametrize(
    "field",
    [
        "{$ref: 'https://example.com/s.json'}",
        "{$ref: '#/$defs/gone'}",
        "{$ref: '#/properties/n'}",
        "{pattern: '('}",
        "{minimun: 1}",
    ],
)
def test_a_schema_that_would_fail_during_a_run_is_refused(specs, field):
    specs.write("handoffs/survey", f"properties:\n  n: {field}")
    assert [(found.rule, found.line) for found in specs.lint()] == [("bad-schema", 2)]


def test_a_schema_may_hold_itself_through_a_field(specs):
    specs.write(
        "handoffs/tree",
        "properties: {top: {$ref: '#/$defs/n'}}\nrequired: [top]\n"
        "$defs: {n: {properties: {up: {$ref: '#/$defs/n'}}}}",
    )
    specs.write(
        "blueprints/flow",
        "stages: [{id: a, run: x, handoff: tree, gates: [{require: handoff.top.down == null}]}]",
    )
    assert specs.rules() == ["unknown-field"]


def test_stages_are_compared_within_what_their_roles_and_items_allow(specs):
    specs.write("roles/scribe", "function: worker\nowns: [docs/]")
    stages = "- {id: a, role: scribe}\n"
    stages += "- {id: b, role: implementer, for_each: [src, NAME], owns: ['{{ item }}/x.md']}"
    specs.write("blueprints/flow", "stages:\n" + stages.replace("NAME", "web"))
    assert specs.rules() == []
    specs.write("blueprints/flow", "stages:\n" + stages.replace("NAME", "docs"))
    (found,) = specs.errors()
    assert "both may change docs/x.md" in found.message


def test_a_file_brings_in_the_specs_that_rest_on_it_and_no_others(specs):
    role = specs.write("roles/scout", "extends: investigator")
    specs.write("blueprints/flow", "stages: [{id: a, role: scout}]")
    specs.write("blueprints/other", GHOST)
    assert specs.lint(role) == []
    role.unlink()
    assert [found.relative_file for found in specs.lint(role)] == ["specs/blueprints/flow.yaml"]
    with pytest.raises(UserError, match="no file"):
        specs.lint(role.with_name("typo.yaml"))
    with pytest.raises(UserError, match="not a spec"):
        specs.lint(specs.write("api", "openapi: 3.1.0"))


def test_other_peoples_files_are_left_alone(specs):
    for name in (
        "api",
        "rules/naming",
        "001-login/openapi",
        "roles/.#draft.yaml",
        "roles/old/x",
        "roles/README.md",
    ):
        specs.write(name, "openapi: 3")
    assert specs.lint() == []


def test_a_replacement_that_breaks_only_unused_built_ins_is_a_warning(specs):
    specs.write("teams/default", "blueprint: solo")
    specs.write("handoffs/worklist", "properties: {steps: {type: array}}")
    assert [(found.rule, found.severity) for found in specs.lint()] == [("breaks-built-in", "warning")]


def test_a_comment_silences_only_its_own_warning(specs):
    specs.write(
        "blueprints/flow", "stages: [{id: a, role: implementer}]  # orchestrate: ignore[late-approval]"
    )
    assert [found.rule for found in specs.lint()] == ["ungated-writer"]
    specs.write("blueprints/flow", "stages: [{id: a, role: implementer, owns: [/]}]  # orchestrate: ignore")
    assert [found.rule for found in specs.lint()] == ["bad-path"]


@pytest.mark.parametrize("secret", ["ghp_" + "Ab1" * 12, "sk-ant-" + "Ab1" * 30, "Ab1" * 5])
def test_a_secret_is_in_no_finding(specs, secret):
    specs.write("gates/deploy", f"{{run: x, reruns: {secret}, env: {{API_TOKEN: {secret}}}}}")
    assert "literal-secret" in specs.rules()
    assert "Ab1Ab1Ab1" not in as_text(specs.lint())


def test_each_sort_of_secret_is_recognised():
    body = "Ab1" * 12
    starts = (
        "sk-",
        "sk-proj-",
        "rk_live_",
        "gho_",
        "github_pat_",
        "glpat-",
        "xoxb-123456-",
        "npm_",
        "pypi-AgE",
    )
    names = ("Token: ", "SECRET=", "passwd: ", "apiKey = ", "Bearer ", "-----BEGIN PRIVATE KEY-----\n")
    texts = [start + body for start in (*starts, *names)]
    texts += ["AKIA" + "A1" * 8, f"AIza{body[:35]}", f"postgres://me:{body}@db.internal"]
    assert [text for text in texts if len(list(secret_spans(f"see {text} here"))) != 1] == []
    assert not list(secret_spans(f"task-{body}"))


def test_talk_of_secrets_is_no_secret(specs):
    specs.write(
        "roles/guard",
        "function: critic\nprompt: |\n  Flag sk-... keys, password=hunter2, "
        "api_key: ${API_KEY_2} and token = get_token_v2_value().",
    )
    assert specs.lint() == []


def test_text_from_a_spec_cannot_steer_the_terminal_or_a_workflow(specs):
    specs.write("blueprints/a,b", 'stages: [{id: a, role: "\\e[2J\\n::stop-commands::x"}]')
    assert "\x1b" not in as_text(specs.lint())
    (line,) = specs.command("lint", "--format", "github").stdout.splitlines()
    assert line.startswith("::error file=specs/blueprints/a%2Cb.yaml,line=1,col=24,")


def test_each_format_gives_the_place_that_its_reader_expects(specs):
    specs.write("blueprints/flow", GHOST)
    inside = specs.root / "specs"
    done = specs.command("lint", "--json", cwd=inside)
    (found,) = json.loads(done.stdout)
    assert (done.returncode, found["file"], found["line"], found["column"]) == (
        1,
        "blueprints/flow.yaml",
        3,
        11,
    )
    (result,) = json.loads(specs.command("lint", "--format", "sarif", cwd=inside).stdout)["runs"][0][
        "results"
    ]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "specs/blueprints/flow.yaml"},
        "region": {"startLine": 3, "startColumn": 11, "endColumn": 16},
    }


def test_a_warning_fails_only_a_strict_lint(specs):
    specs.write("blueprints/flow", "stages: [{id: a, role: implementer}]")
    assert [
        specs.command("lint", *flags).returncode for flags in ([], ["--strict"], ["--specs", "gone"])
    ] == [0, 1, 2]


def test_an_emoji_with_a_skin_tone_before_a_mistake_counts_as_one_wide_character(specs):
    specs.write("blueprints/flow", "stages: [{id: a, prompt: 👩🏽 한, role: nobody}]")
    *_, source, carets = as_text(specs.errors()).splitlines()
    assert carets.index("^") == source.replace("👩🏽", "ww").replace("한", "ww").index("nobody")
