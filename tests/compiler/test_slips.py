"""What a newcomer writes, by habit or by guess, gets one finding that says what to write instead."""

import pytest

from teamwright.compiler.diagnostics import as_text

STAGES = [
    ("{name: a, run: make}", "did you mean `id`?"),
    ("{id: a, command: make}", "did you mean `run`?"),
    ("{id: a, role: reviewer, model: small}", "it belongs in a role"),
    ("{id: a, role: feature}", "the name of a blueprint"),
    ("{id: a, role: specs/roles/reviewer.yaml}", "did you mean `reviewer`?"),
    ("{id: a, run: make, once: yes}", "write true"),
    ("{id: a, run: make, gates: {run: x}}", "start each of its items with `- `"),
    ("{id: a, run: make, gates: [pytest -q]}", "{run: ...}"),
    ("{id: a, run: make, gates: [reviewer]}", "{critic: reviewer}"),
    ("{id: a, run: make, gates: [{approval: true}]}", "must be a question"),
    ("{id: a, run: make, when: autonomy == notify}", "put text in quotes"),
    ("{id: a, run: make, for_each: src/*.py}", "it takes no glob"),
    ("{id: a, run: [make, '&&', make]}", "with no shell"),
    ("{id: a, run: [make, '|', tail]}", "with no shell"),
    ("{id: a, run: [./test.sh --fast]}", "with no shell"),
    ("{id: a, run: make, artifacts: ['**.png']}", "write `**/*.`"),
    (r"{id: a, run: make, artifacts: ['out\a.png']}", "separate folders with `/`"),
    ("{id: a, run: make, artifacts: ['a, b']}", "one path with a comma"),
    ("{id: a, role: reviewer, prompt: 'Do {task}'}", "write {{ task }}"),
    ("{id: a, run: make, once: true, back_to: a}", "`back_to` has no effect"),
]
OTHERS = [
    ("roles", "name: mine\nfunction: worker", "the name of its file"),
    ("roles", "function: worker\ntools: files, shell", 'write ["files", "shell"]'),
    ("roles", "extends: reviewer\nowns: [src]", "`owns` has no effect"),
    ("teams", "max_cycles: 2", "under a team's `limits`"),
    ("teams", "instructions: Mind {{ task }}", "takes no templates"),
    ("teams", "goal: Fix #12", "put the text in quotes"),
    ("teams", "notify: true", "not a switch"),
    ("teams", "workspace: {pass_env: [$KEY]}", "`pass_env` has no effect"),
    ("teams", "workspace: {readable: [$HOME/data]}", "`readable` has no effect"),
    ("teams", "workspace: {readable: [~]}", "quotes"),
    ("teams", "acceptance: [{run: make, must_fail_before: [tests]}]", "put the gate on a stage"),
    ("gates", "find: tests\njunit: report.xml", "`junit` has no effect"),
    ("handoffs", "score: {type: number}", "under `properties`"),
    ("handoffs", "properties: {score: number}", "write its schema"),
    ("handoffs", "properties: {score: {required: true}}", "beside `properties`"),
    ("executors", "kind: command\ncommand: python 'my agent.py'", 'write ["python", "my agent.py"]'),
    ("scenarios", "limits: {max_tokens: 1}", "spends nothing"),
]


@pytest.mark.parametrize(
    ("folder", "text", "remedy"),
    [("blueprints", f"stages: [{stage}]", words) for stage, words in STAGES] + OTHERS,
)
def test_a_slip_is_told_its_remedy(specs, folder, text, remedy):
    specs.write(f"{folder}/mine", text)
    (found,) = specs.lint()
    assert remedy in found.message


def test_what_only_looks_like_a_slip_is_left_alone(specs):
    specs.write("gates/tests", "run: [/opt/My Tools/test, 'a | b']  #1 of 2")
    specs.write("gates/first", "run: [cut, -d, '|', -f1]")
    specs.write("teams/crew", "blueprint: solo #1 choice")
    specs.write("gates/unit", "find: tests\njunit: report.xml")
    specs.write(
        "roles/scribe", "function: critic\naccess: write\nowns: ['**/*.{md,txt}']\nprompt: |\n  See #12."
    )
    specs.write("blueprints/flow", "stages: [{id: a, role: reviewer, prompt: 'Keep ${task} and {x}.'}]")
    assert as_text(specs.lint()) == ""
