"""At a terminal, a run asks its questions and goes on meanwhile."""

import pytest
from scenes import BUILD, PLAN, item, plans, stage, writes
from scratch import eventually

CHOOSE = "[l]ater? "
RUN = ("flow", "--task", "x", "--execute", "live", "--limit", "check_interval=0.05")


@pytest.fixture
def planned(project):
    project.blueprint(PLAN, BUILD)
    first = plans(item("a", "a", retires=["*test_old"]))
    project.script({"plan": [first, plans(item("b", "b"))], "build/a": writes("a"), "build/b": writes("b")})
    return project


def test_a_rejected_plan_comes_back_and_can_be_approved(planned, terminal):
    run = terminal(*RUN)
    run.wait_for("Make a")
    run.wait_for("remove these tests: *test_old")
    run.answer(CHOOSE, "")
    run.answer(CHOOSE, "v")
    run.wait_for("How to make a.")
    run.answer(CHOOSE, "r")
    run.answer("What should change? ", "Leave a alone")
    run.wait_for("Make b")
    run.answer(CHOOSE, "a")
    run.finish(0)
    assert "Leave a alone" in planned.calls("plan")[1]["brief"] and planned.landed(planned.status()) == {"b"}


def test_a_refused_edit_is_shown_with_its_line_and_can_be_mended(planned, terminal):
    planned.program(
        "editor",
        """if grep -q ghost "$1"; then grep -v ghost "$1" > "$1.new"; mv "$1.new" "$1"
           else sed 's/How to make a./My own words./' "$1" > "$1.new"; mv "$1.new" "$1"
                echo '    needs: [ghost]' >> "$1"; fi""",
    )
    run = terminal(*RUN, env={"EDITOR": "editor"})
    run.answer(CHOOSE, "e")
    run.answer("[Y/n] ", "")
    run.wait_for("plan-1.yaml:9:")
    run.wait_for("ghost")
    run.answer(CHOOSE, "a")
    run.answer("without your edit? [y/N] ", "")
    run.answer(CHOOSE, "e")
    run.answer("[Y/n] ", "y")
    run.finish(0)
    assert "My own words." in planned.calls("build/a")[0]["brief"]


def test_an_edit_can_be_dropped_for_the_plan_as_proposed(planned, terminal):
    run = terminal(*RUN, env={"EDITOR": "true"})
    run.answer(CHOOSE, "e")
    run.answer("[Y/n] ", "N")
    run.answer(CHOOSE, "A")
    run.answer("without your edit? [y/N] ", "Y")
    run.wait_for("is approved\n")
    run.finish(0)


def test_an_editor_that_fails_decides_nothing(planned, terminal):
    run = terminal(*RUN, env={"EDITOR": "false"})
    run.answer(CHOOSE, "e")
    run.wait_for("Set EDITOR")
    run.answer(CHOOSE, "l")
    assert "orchestrate approve" in run.finish(3) and not planned.calls(role="coder")


def test_other_work_goes_on_and_keys_pressed_early_are_no_answer(project, terminal):
    asks = stage("a", owns=["a"], gates=[{"approval": "Ship it?"}])
    project.blueprint(asks, stage("b", owns=["b"]))
    project.script({"a": writes("a", "new line\n", hold="a"), "b": writes("b", hold="b")})
    run = terminal(*RUN)
    run.type("a\n")
    eventually(lambda: project.calls("a"), "the agent has started")
    project.release("a")
    run.wait_for("Ship it?")
    run.wait_for("+new line")
    project.release("b")
    eventually(lambda: project.status().task("b")["state"] == "done", "the other task has landed")
    assert project.status().json["waiting_for"]
    run.answer(CHOOSE, "yes")
    assert "b landed" in run.finish(0)


def test_a_question_answered_elsewhere_is_withdrawn(planned, terminal):
    run = terminal(*RUN)
    run.wait_for(CHOOSE)
    planned.run("approve").expect(0)
    assert "withdrawn: it has been answered elsewhere" in run.finish(0)


def test_a_question_that_times_out_is_withdrawn(planned, terminal):
    text = terminal(*RUN, "--limit", "approval_timeout=0.3").finish(3)
    assert "withdrawn" in text and "orchestrate approve" in text


@pytest.mark.parametrize("key, code", [("\x04", 3), ("\x03", 130)], ids=["ctrl-d", "ctrl-c"])
def test_leaving_the_prompt_keeps_the_question_for_a_resume(planned, terminal, key, code):
    run = terminal(*RUN)
    run.wait_for(CHOOSE)
    run.type(key)
    run.finish(code)
    resumed = terminal("resume")
    resumed.answer(CHOOSE, "a")
    resumed.finish(0)
    assert len(planned.calls("plan")) == 1
