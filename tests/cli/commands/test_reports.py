"""What a run says when it closes, and what can be read of it afterwards."""

import shlex

import pytest
from manual import README, specs
from scenes import BUILD, PLAN, blocked, item, plans, stage, verdict, writes
from scratch import LIVE

HOSTILE = "\x1b]0;title\x07\x9b2J\u202e [red]kept[/red]"


def next_commands(report):
    return [line.strip() for line in report.partition("\nNext\n")[2].splitlines() if "orchestrate " in line]


def follow(project, command):
    words = shlex.split(command)
    return project.run(
        *words[words.index("orchestrate") + 1 :], env=LIVE if words[0] != "orchestrate" else {}
    )


def test_a_verified_run_names_its_evidence_and_the_way_home(project):
    gate = {"name": "present", "run": "test -e a"}
    project.blueprint(PLAN, BUILD, stage("review", "judge", needs=["build"]), gates=[gate])
    project.write("notes.txt", "untracked")
    work = {"write": {"a": "1\n", "extra": "2\n"}}
    project.script({"plan": plans(item("a", "a")), "build/a": [{}, work], "review": verdict("pass")})
    ended = project.live(format="text").expect(0)
    rows = [" ".join(line.split()) for line in ended.out.splitlines()]
    assert "Passed and verified" in ended.out and "coder 1 0 1 claim" in rows
    assert any(row.startswith("✓ passed present test -e a · tree ") for row in rows)
    assert {"Granted paths extra to build/a", "Untracked, not on the branch notes.txt"} <= set(rows)
    assert "build/a goes back (claim)" in ended.err and "build/a landed: a, extra" in ended.err
    read, bring_home = next_commands(ended.out)
    assert "+++ b/extra" in follow(project, read).expect(0).out
    follow(project, bring_home).expect(0)
    assert project.read("extra") == "2\n"
    full = project.run("report").expect(0).out
    assert "Attempt 1 failed: claim" in full and "verdict pass" in " ".join(full.split())
    assert "- ✓ passed: present · `test -e a`" in project.run("report", "--format", "markdown").expect(0).out
    assert "build/a" in project.run("diff", "--task", "build").refused()
    assert "Cleaned 1 run" in project.run("clean").expect(0).out
    assert "has removed the files" in project.run("logs").refused()


def test_a_gate_that_did_not_run_is_never_shown_as_passed(project):
    project.blueprint(stage("a", run="true"), gates=["tests"])
    report = project.live(format="text").expect(0).out
    assert (
        "Passed, but not verified" in report and "tests did not run" in report and "not run  tests" in report
    )


def test_a_failed_run_says_why_and_its_next_steps_mend_it(project):
    project.blueprint(stage("a", owns=["a"]), stage("b", owns=["b"]), stage("c", owns=["c"], needs=["a"]))
    stuck = {**blocked("No schema.", "Where is it?"), "say": "looking for it"}
    project.script({"a": [stuck, writes("a")], "b": writes("b"), "c": writes("c")})
    report = project.live(format="text").expect(1).out
    assert "No schema." in report and report.count("Where is it?") == 1
    assert "needs a" in project.run("status").expect(0).out
    logs, say, retry, partial = next_commands(report)
    assert "looking for it" in follow(project, logs).expect(0).out
    assert "b" in follow(project, partial).expect(0).out.split()
    assert "not running" in follow(project, say).expect(0).out
    follow(project, retry).expect(0)
    assert "YOUR ANSWER" in project.calls("a")[1]["brief"]


def test_narrow_output_fits_and_keeps_what_must_be_copied(project):
    project.blueprint(stage("a"))
    project.script({"a": blocked("No schema anywhere in this repository.")})
    run = project.live().failed().json["run"]
    status, history = (project.run(it, env={"COLUMNS": "40"}).expect(0).out for it in ("status", "history"))
    assert max(map(len, (status + history).splitlines())) <= 40
    assert f"{run}  ✗ failed" in history
    assert f"orchestrate resume {run} --retry-blocked" in " ".join(status.replace("\\\n", "").split())


def test_the_report_gives_the_verdict_of_each_lens(project):
    project.blueprint(stage("a", gates=[{"critic": "judge", "lenses": ["speed", "safety"]}]))
    project.script({"coder:a": writes("a"), "judge:": verdict("pass")})
    project.live().passed()
    report = project.run("report").expect(0).out
    assert "judge (speed)" in report and "judge (safety)" in report


def test_without_a_terminal_a_waiting_run_shows_its_plan_and_how_to_decide(project):
    project.blueprint(PLAN, BUILD)
    project.script(
        {"plan": plans(item("a", "src/a.py", retires=["*test_old"])), "build/a": writes("src/a.py")}
    )
    report = project.live(format="text", autonomy="approve").expect(3).out
    assert all(words in report for words in ("Make a", "src/a.py", "remove these tests: *test_old"))
    approve, reject, resume = next_commands(report)
    assert "empty" in project.run("reject", "--reason", " ").refused()
    assert resume in follow(project, approve).expect(0).out
    assert "decision is recorded" in project.run("status").expect(0).out
    assert "not waiting" in follow(project, f"{reject} --json").refused()
    follow(project, resume).expect(0)


def test_an_agents_text_cannot_drive_the_terminal(project, terminal):
    project.blueprint(stage("a"))
    project.script({"a": writes("a", f"{HOSTILE}\n", say=HOSTILE, handoff={"summary": HOSTILE})})
    terminals = [terminal("flow", "--task", HOSTILE, "--execute", "live", env={"NO_COLOR": "1"})]
    terminals[0].finish(0)
    terminals += [terminal(*args.split()) for args in ("report", "diff", "logs", "hud", "status --json")]
    for shown in terminals:
        assert "[red]kept[/red]" in shown.finish(0)
        assert not any(control in shown.raw for control in ("\x1b]", "\x07", "\x9b", "\u202e"))
    assert project.status().task("a")["handoff"]["summary"] == HOSTILE


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("café \x1b[1m \r\nno line end".encode(), id="controls"),
        pytest.param(b"caf\xe9\n", id="latin-1"),
        pytest.param(b"\0\1", id="binary"),
    ],
)
def test_a_piped_diff_is_the_exact_patch(project, content):
    octal = "".join(f"\\{byte:03o}" for byte in content)
    project.blueprint(stage("a", run=f"printf '{octal}' > file", owns=["file"]))
    project.live().passed()
    project.git("apply", input=project.run("diff").expect(0).stdout)
    assert (project.root / "file").read_bytes() == content


def test_history_filters_runs_and_rejected_work_can_be_read(project):
    project.blueprint(stage("a", retries=0, gates=[{"run": "grep -q good a"}]))
    project.script({"a": [writes("a", "bad work"), blocked("No."), writes("a", "good")]})
    gated, refused, passed = (project.live().json["run"] for _ in range(3))

    def listed(*args):
        return [run["run"] for run in project.run("history", "--json", *args).expect(0).json]

    assert listed("--limit", 2) == [passed, refused] and listed("--quality-failed-only") == [gated]
    assert len(listed("--provider", "stand-in")) == 3 and listed("--provider", "codex-cli") == []
    assert "✓ verified" in project.run("history").expect(0).out.splitlines()[1]
    assert project.status("--provider", "stand-in").json["run"] == passed
    assert "+bad work" in project.run("diff", gated, "--task", "a").expect(0).out
    assert "ghost" in project.run("logs", "--task", "ghost").refused()
    assert "message is missing" in project.run("say", gated).refused()
    next(project.folder.glob(f"state/repositories/*/runs/{passed}/journal.db")).write_text("torn" * 100)
    assert listed() == [refused, gated] and project.status("--provider", "stand-in").json["run"] == refused


def rows_of(report):
    return [" ".join(line.split()) for line in report.splitlines()]


def test_many_checks_are_summed_up_and_a_pass_admits_its_stuck_tasks(project):
    each = stage("each", run="true", for_each=[*range(16)], max_stuck=1)
    project.blueprint({**each, "gates": [{"name": "fits", "run": ["test", "{{ item }}", "-ne", "3"]}]})
    report = project.live(format="text").expect(0).out
    assert "1 task stuck" in report and report.count("✓ passed") == 1
    assert "fits (15 checks)" in report and "and 14 like it" in report
    assert "passed, but for the gate fits, which did not run for 1 unfinished task" in report
    assert [command.split()[-1] for command in next_commands(report)[-2:]] == ["ADVICE'", "--retry-blocked"]


def test_a_big_run_shows_what_needs_a_look_and_its_next_steps_finish_it(project):
    names = [f"f{number:02}" for number in range(22)]
    gate = {"name": "made", "run": 'test -s "$FILE"', "env": {"FILE": "{{ item.id }}"}}
    project.blueprint(stage("each", for_each=[item(it, it) for it in names], gates=[gate], max_stuck=1))
    script = {f"each/{name}": writes(name) for name in names}
    script["each/f05"] = [writes("f05", ""), writes("f05")]
    script["each/f07"] = {"write": {"f07": "x", "extra": "x"}}
    script["each/f20"] = [blocked("Unsure.", "Which one?"), writes("f20")]
    project.script(script)
    closing = project.live(format="text").expect(0).out
    text = project.run("report", "--format", "markdown").expect(0).out
    sections = [line.split()[2] for line in text.splitlines() if line.startswith("### ") and "each/" in line]
    assert sections == ["each/f20", "each/f05", "each/f07"] and text.count("Which one?") == 1
    assert "- ✓ passed: made (21 checks) · `test -s" in text and "19 done at the first attempt" in text
    assert "\nf21\n" in text.partition("<details><summary>22 files</summary>")[2]
    *_, say, retry = next_commands(closing)
    follow(project, say).expect(0)
    assert "Verified yes: every command gate ran on the final tree and passed" in rows_of(
        follow(project, retry).expect(0).out
    )
    assert "YOUR ANSWER" in project.calls("each/f20")[1]["brief"]


@pytest.mark.parametrize("gates", [["tests"], []], ids=["a stuck task", "a final check"])
def test_the_next_step_after_an_old_red_test_allows_it(project, gates):
    project.write("test_it.py", "def test_old():\n    assert False\n\n\ndef test_sound():\n    pass\n")
    project.blueprint(stage("a", gates=gates, retries=0), gates=["tests"])
    project.script({"a": writes("a")})
    (resume,) = (it for it in next_commands(project.live(format="text").expect(1).out) if "resume" in it)
    assert "but for the known failures" in follow(project, resume).expect(0).out


def test_a_passed_run_does_not_show_what_it_overcame_as_failed(project):
    gate = {"name": "both", "run": "test -e a && test -e b"}
    project.blueprint(PLAN, BUILD | {"gates": [gate], "back_to": "plan"})
    project.script(
        {
            "plan": [plans(item("a", "a")), plans(item("b", "b"))],
            "build/a": writes("a"),
            "build/repair": blocked("Not mine."),
            "build/b": writes("b"),
        }
    )
    project.live().passed()
    rows = rows_of(project.run("report").expect(0).out)
    assert not any(row.startswith("✗") for row in rows)
    assert [row for row in rows if " · cycle " in row][-1].startswith("- build/repair · superseded")
    (excused,) = (row for row in rows if "Red before this task too" in row)
    assert excused.startswith("! still red both")


def test_the_manuals_migration_passes_when_no_file_is_left_to_change(project):
    ((path, text),) = specs(README.parent / "docs/migrations.md")
    project.write(path, text)
    ended = project.live(blueprint="migrate", autonomy=None).passed()
    assert ended.task("find")["handoff"]["lines"] == [] and not project.calls()
