"""Keys that only a whole run can show to have an effect."""

from scenes import answers, stage, writes


def test_what_the_specs_tell_an_agent_reaches_it(project):
    members = {"coder": {"persona": "You are thrifty.", "prompt": "Write for {{ task }}."}}
    project.spec("teams", "default", {"goal": "a shop", "instructions": "Use tabs.", "members": members})
    project.blueprint(stage("build", prompt="Start with the till.", env={"AIM": "open {{ task }}"}))
    project.script({"build": writes("till.txt")})
    project.live(task=None).passed()
    (call,) = project.calls()
    for words in ("You are thrifty.", "Write for a shop.", "Use tabs.", "Start with the till."):
        assert words in call["brief"]
    assert call["env"]["AIM"] == "open a shop"


def test_each_timeout_ends_its_own_work(project):
    project.spec("roles", "hasty", {"extends": "scout", "timeout": "300ms"})
    team = {"workers": 5, "limits": {"idle_timeout": "1s"}}
    project.spec("teams", "default", team)
    project.blueprint(
        stage("command", run="sleep 60", timeout="100ms"),
        stage("stage", "hasty", timeout="200ms", retries=0),
        stage("role", "hasty", retries=0),
        stage("gate", run="true", gates=[{"run": "sleep 60", "timeout": "400ms"}]),
        stage("idle", run="sleep 60"),
    )
    project.script({"*": {"sleep": 60, **answers(findings=[])}})
    ended = project.live().failed()
    waited = {"command": "0.1 s", "stage": "0.2 s", "role": "0.3 s", "gate": "0.4 s", "idle": "idle for 1 s"}
    for task, words in waited.items():
        assert words in ended.task(task)["failures"][0]["detail"]


def test_a_gate_gets_its_variables_and_a_stage_may_do_without_a_checkout(project):
    gate = {"run": 'test "$AIM" = "Build it"', "env": {"AIM": "{{ task }}"}}
    project.blueprint(stage("bare", run="ls -A", checkout=False), stage("full", run="ls", gates=[gate]))
    ended = project.live().passed()
    assert ended.task("bare")["handoff"]["lines"] == []
    assert "README.md" in ended.task("full")["handoff"]["lines"] and ended.json["verified"]
