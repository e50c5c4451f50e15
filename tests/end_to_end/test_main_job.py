"""From specs to a branch, with real git and real processes. Only the agent is a stand-in."""

import pytest
from scenes import BUILD, PLAN, answers, item, plans, stage, verdict, writes
from scratch import LIVE, eventually

from teamwright.runtime import sandbox

PRICE = "def total(prices):\n    return sum(prices)\n"
PRICE_TEST = "from price import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"


def test_parallel_work_lands_on_a_branch_and_apply_brings_it_home(project):
    project.blueprint(
        stage("left", owns=["left.txt"]),
        stage("right", owns=["right.txt"]),
        stage("join", owns=["both.txt"], needs=["left", "right"]),
        gates=[{"run": "test -s both.txt"}],
    )
    project.write("README.md", "Not committed yet.\n")
    project.write("notes.txt", "Not tracked.\n")
    project.script(
        {
            "left": writes("left.txt", "L", after=["right"], handoff={"summary": "went left"}),
            "right": writes("right.txt", "R", after=["left"]),
            "join": {"sh": "cat left.txt right.txt notes.txt > both.txt", **answers(files=["both.txt"])},
        }
    )
    before = project.fingerprint()
    ended = project.live().passed()

    assert ended.json["verified"] and project.fingerprint() == before
    assert project.landed(ended) == {"README.md", "left.txt", "right.txt", "both.txt"}
    assert ended.json["left_off_branch"] == ["notes.txt"]
    assert len(project.git("rev-list", f"HEAD..{ended.json['branch']}").split()) == 1 + 3
    assert "went left" in project.calls("join")[0]["brief"]
    assert project.status().json == ended.json
    project.run("apply").expect(0)
    assert project.read("both.txt") == "LRNot tracked.\n"


def test_the_built_in_feature_catches_a_false_success_with_the_repositorys_tests(project):
    project.write("price.py", PRICE)
    project.write("test_price.py", PRICE_TEST)
    project.commit()
    mended = f"{PRICE}\n\nTAX = 2\n"
    project.script(
        {
            "planner:": plans(item("tax", "price.py")),
            "implementer:": [writes("price.py", mended.replace("sum", "max")), writes("price.py", mended)],
            "*": verdict("pass"),
        }
    )
    command = ("team", "2:stand-in", "Add tax", "--autonomy", "autonomous", "--json")
    ended = project.run(*command, env=LIVE).passed()

    assert ended.json["verified"] and project.show(ended, "price.py") == mended
    assert ended.categories("implement/tax") == ["gate"]
    assert "test_price.py::test_total" in project.calls("implement/tax")[1]["brief"]
    assert "+TAX = 2" in project.calls("review")[0]["brief"]


def test_no_more_agents_work_at_once_than_there_are_workers(project):
    project.blueprint(stage("each", for_each=list("abcd"), owns=["{{ item }}.txt"]))
    project.script({f"each/{name}": writes(f"{name}.txt", hold="go") for name in "abcd"})
    started = project.start_live("--workers", 2)
    eventually(lambda: len(project.calls()) == 2, "two agents are at work")
    project.release("go")
    assert len(project.landed(started.finish().passed())) == 4 and project.most_at_once() == 2


@pytest.mark.parametrize(
    ("turn", "category"),
    [
        ({}, "claim"),
        (writes("mine.txt", sh="rm README.md"), "ownership"),
        (writes("mine.txt", print="It all works!"), "handoff"),
        (writes("mine.txt", exit=9), "executor"),
    ],
)
def test_refused_work_reaches_no_branch_and_stays_retrievable(project, turn, category):
    project.blueprint(stage("a", owns=["mine.txt"], retries=0))
    project.script({"a": turn})
    ended = project.live().failed()
    assert ended.categories("a") == [category] and ended.json["branch"] is None
    assert ("mine.txt" in project.run("diff", "--task", "a").expect(0).out) == bool(turn)


def test_commands_fan_out_over_a_typed_handoff_and_text_stays_text(project):
    hostile = "{{ 6*7 }} $(touch owned) '\" 日本"
    project.blueprint(
        stage("find", run="touch litter; printf 'one\\ntwo\\n'"),
        stage("never", "judge", needs=["find"], when="len(find.lines) > 2"),
        stage(
            "make",
            run='printf %s "$TEXT" > "$NAME.txt"',
            env={"NAME": "{{ item }}", "TEXT": "{{ task }}"},
            needs=["never"],
            for_each="find.lines",
            owns=["{{ item }}.txt", "owned"],
        ),
    )
    ended = project.live(task=hostile).passed()
    assert project.landed(ended) == {"one.txt", "two.txt"} and project.show(ended, "two.txt") == hostile
    assert ended.task("never")["state"] == "skipped"


def test_artifacts_reach_later_stages_and_survive_a_retry_but_are_never_committed(project):
    project.blueprint(
        stage("study", "scout", artifacts=["out/**"], gates=[{"require": 'handoff.summary == "whole"'}]),
        stage("between", run="true", needs=["study"]),
        stage("use", needs=["between"]),
    )
    project.script(
        {
            "study": [
                writes("out/first.md", "1", **answers(findings=[])),
                writes("out/second.md", "2", **answers(summary="whole", findings=[])),
            ],
            "use": {"sh": "cat out/first.md out/second.md > sum.txt", **answers(files=["sum.txt"])},
        }
    )
    ended = project.live().passed()
    assert project.landed(ended) == {"sum.txt"} and project.show(ended, "sum.txt") == "12"
    assert ended.task("study")["artifacts"] == ["out/first.md", "out/second.md"]


def test_an_included_blueprint_sees_its_own_inputs_and_hands_on_its_stages(project):
    greet = stage("say", run=["echo", "{{ inputs.word }} {{ inputs.to }}"])
    inputs = {"word": {"type": "string", "default": "hello"}, "to": {"type": "string"}}
    project.spec("blueprints", "greet", {"inputs": inputs, "stages": [greet]})
    project.blueprint(
        stage("first", uses="greet", **{"with": {"to": "{{ task }}"}}),
        stage("unwanted", uses="greet", when="cycle > 1", **{"with": {"to": "nobody"}}),
        stage("keep", needs=["first", "unwanted"], prompt="Heard: {{ first.say.lines[0] }}"),
    )
    project.script({"keep": writes("a")})
    ended = project.live(task="world").passed()
    assert "Heard: hello world" in project.calls("keep")[0]["brief"]
    assert ended.task("unwanted.say")["state"] == "skipped"


def test_a_given_worklist_goes_through_worker_and_critic_and_notify_hears_of_it(project):
    heard = project.desk / "heard"
    project.spec("teams", "default", {"notify": f"cat >> {heard}"})
    project.blueprint(PLAN, BUILD | {"gates": [{"critic": "judge"}]})
    project.write("work.yaml", "tasks:\n  - {id: a, title: A, brief: Make a., owns: [a.txt]}\n")
    project.script(
        {
            "coder:": [writes("a.txt", "1"), writes("a.txt", "2")],
            "judge:": [verdict("fail", "one short"), verdict("pass")],
        }
    )
    ended = project.live("--worklist", "work.yaml", task=None, autonomy="notify").passed()
    assert project.show(ended, "a.txt") == "2" and project.calls("plan") == []
    told = heard.read_text()
    assert told.index('"started"') < told.index('"planned"') < told.index('"passed"')


@pytest.mark.parametrize(
    ("arguments", "options", "named"),
    [
        (("--provider", "codex"), {}, "npm install"),
        (("--provider", "stand-on"), {}, "stand-in"),
        (("--limit", "max_cost_usd=1"), {}, "cost"),
        (("--base", "nowhere"), {}, "nowhere"),
        ((), {"task": None}, "--task"),
        ((), {"env": {"ORCHESTRATE_SUBAGENT_CLIENT": ""}}, "No agent is installed"),
        ((), {"env": {"ORCHESTRATE_SUBAGENT_CONCURRENCY": "many"}}, "whole number"),
        ((), {"env": {"ORCHESTRATE_EXECUTE_LIVE": "true"}}, "ORCHESTRATE_EXECUTE_LIVE=1"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_starts(project, arguments, options, named):
    project.blueprint(stage("a"))
    assert named in project.live(*arguments, **options).refused()
    assert project.calls() == [] and "no runs" in project.run("status").refused()


def test_a_criterion_in_prose_is_judged_on_the_final_tree_as_it_was_typed(project):
    project.blueprint(stage("a"))
    project.script({"a": writes("a"), "reviewer:": verdict("fail", "it is rude")})
    ended = project.live("--accept", "It greets {{ name }} kindly").failed()
    assert "It greets {{ name }} kindly" in project.calls(role="reviewer")[0]["brief"]
    assert "it is rude" in ended.json["gates"][0]["detail"]


def test_a_broken_executor_is_reported_at_its_line_only_to_a_run_that_chooses_it(project):
    project.spec("executors", "mine", "kind: command\ncomand: [agent]\n")
    project.blueprint(stage("a", run="true"))
    project.live().passed()
    assert "mine.yaml:2" in project.live("--provider", "mine").refused()


@pytest.mark.skipif(not sandbox.available(), reason="this machine has no sandbox")
def test_a_confined_job_cannot_read_anothers_temporary_folder(project):
    told = project.desk / "where"
    project.blueprint(
        stage("a"), stage("peek", run=f'until test -s {told}; do sleep 0.05; done; cat "$(cat {told})"')
    )
    share = f'echo private > "$TMPDIR/note"; echo "$TMPDIR/note" > {told}'
    share += f"; until test -e {project.desk}/go; do sleep 0.05; done"
    project.script({"a": writes("a", sh=share)})
    started = project.start_live()
    eventually(
        lambda: told.exists() and project.status().task("peek")["state"] in ("stuck", "done"), "it has looked"
    )
    project.release("go")
    assert started.finish().failed().categories("peek") == ["executor"]


def test_a_variable_that_a_spec_names_as_a_key_is_a_secret_whatever_it_is_called(project):
    project.spec("executors", "local", {"kind": "litellm", "model": "openai/m", "api_key_env": "LLAMA"})
    project.blueprint(stage("a", gates=[{"run": 'test -z "$LLAMA"'}]))
    project.script({"a": writes("a", **answers(summary="I used made-up-llama"))})
    ended = project.live(env={"LLAMA": "made-up-llama"}).passed()
    assert ended.task("a")["handoff"]["summary"] == "I used [masked]"


def test_a_spent_budget_ends_with_a_command_that_raises_it(project):
    project.blueprint(stage("a"), stage("b", needs=["a"]))
    project.script({"a": writes("a")})
    assert (
        "--limit max_agent_calls=2" in project.live("--limit", "max_agent_calls=1", format=None).expect(3).out
    )
