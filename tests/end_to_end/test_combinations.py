"""Keys of a blueprint that meet each other, with real git and real processes."""

import json

from scenes import BUILD, PLAN, answers, item, plans, stage, verdict, writes


def test_an_agent_revises_its_artifact_in_the_next_cycle(project):
    project.blueprint(
        stage("draft", "scout", artifacts=["report.md"]),
        stage("edit", "judge", needs=["draft"], back_to="draft"),
        stage("print", run="cat report.md", needs=["edit"]),
    )
    adds_a_line = {"sh": "echo $ORCHESTRATE_CYCLE >> report.md", **answers(findings=[])}
    project.script({"draft": adds_a_line, "edit": [verdict("fail", "too short"), verdict("pass")]})
    assert project.live().passed().task("print")["handoff"]["lines"] == ["1", "2"]


def test_a_repair_owns_what_the_template_of_its_role_gives(project):
    project.spec(
        "roles", "coder", {"function": "worker", "prompt": "Write.", "owns": ["{{ inputs.top }}/**"]}
    )
    each = stage("each", for_each=["one"], gates=[{"run": "test -f src/b"}])
    project.blueprint(each, inputs={"top": {"type": "string", "default": "src"}})
    project.script({"each/one": writes("src/a"), "each/repair": writes("src/b")})
    assert project.landed(project.live().passed()) == {"src/a", "src/b"}


def test_to_a_command_the_role_of_an_item_is_data(project):
    project.spec("handoffs", "users", {"properties": {"users": {"type": "array"}}, "required": ["users"]})
    listed = json.dumps({"status": "done", "summary": "", "users": [{"id": "ann", "role": "admin"}]})
    project.blueprint(
        stage("list", run=["echo", listed], handoff="users"),
        stage("greet", needs=["list"], for_each="list.users", run=["echo", "{{ item.role }}"]),
    )
    assert project.live().passed().task("greet/ann")["handoff"]["lines"] == ["admin"]


def test_the_changes_of_a_command_that_gives_a_verdict_are_thrown_away(project):
    passes = json.dumps({"status": "done", "summary": "", "verdict": "pass", "findings": []})
    project.blueprint(stage("scan", run=f"echo seen >> README.md; echo '{passes}'", handoff="verdict"))
    assert not project.landed(project.live().passed())


def test_an_edited_plan_must_pass_the_gates_that_the_planner_had_to(project):
    project.blueprint(PLAN | {"gates": [{"require": "len(handoff.tasks) < 2"}]}, BUILD)
    project.script({"plan": plans(item("a", "a.txt")), "build/b": writes("b.txt")})
    project.live(autonomy="approve").expect(3, "waiting")
    edit = project.desk / "plan.json"
    edit.write_text(json.dumps({"tasks": [item("a", "a.txt"), item("b", "b.txt")]}))
    assert "`len(handoff.tasks) < 2` is false" in project.run("approve", "--edit", edit).refused()
    edit.write_text(json.dumps({"tasks": [item("b", "b.txt")]}))
    project.run("approve", "--edit", edit).expect(0)
    assert project.landed(project.resume().passed()) == {"b.txt"}


def test_a_critic_is_asked_once_about_the_same_artifact(project):
    project.blueprint(stage("draft", artifacts=["report.md"], gates=[{"critic": "judge"}], retries=1))
    project.script(
        {"coder:": writes("report.md", sleep=1.1), "judge:": [verdict("fail", "too short"), verdict("pass")]}
    )
    project.live().failed()
    assert len(project.calls(role="judge")) == 1
