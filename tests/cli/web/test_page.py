"""The page in a real browser."""

import pytest
from scenes import BUILD, PLAN, answers, item, plans, stage, writes
from scratch import eventually

expect = pytest.importorskip("playwright.sync_api").expect

HOSTILE = '<img src=x onerror="window.hit=1"><script>window.hit=1</script>{{ 7*7 }}'


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def assert_only_text(page):
    assert page.locator("main img, main script, dialog img, dialog script").count() == 0
    assert page.evaluate("() => window.hit") is None


def test_a_draft_is_linted_as_it_is_typed_and_saved_as_a_team(project, serve, page):
    server = serve(live=False)
    page.goto(server.address)
    expect(page.get_by_text("There is no goal yet.")).to_be_visible()
    page.get_by_label("What should the team do?").fill("Add export:\nas CSV")
    assert server.token not in page.url
    page.get_by_label("Preset").select_option("custom")
    expect(page.locator(".dag .name")).to_have_text(["plan", "work", "evaluate"])

    page.get_by_label("Workers at once").fill("many")
    expect(page.locator(".finding")).to_contain_text("workers")
    page.get_by_label("Workers at once").fill("2")
    page.get_by_label("supervisor", exact=True).get_by_label("Persona").fill("Terse")
    page.get_by_label("Role to add").select_option("writer")
    press(page, "Add worker")
    writer = page.get_by_label("writer", exact=True)
    writer.get_by_label("Model").fill("small")
    writer.get_by_label("Iteration limit").fill("7")
    writer.get_by_label("memory").check()
    page.get_by_label("Criterion", exact=True).fill("make check")
    page.get_by_text("Advanced limits").click()
    page.get_by_label("max duration").fill("2h")
    expect(page.get_by_text("Lint finds nothing")).to_be_visible()

    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("ORCHESTRATE_EXECUTE_LIVE=1 orchestrate ui")
    press(page, "Save Draft")
    expect(page.get_by_text("Saved as the team my-custom")).to_be_visible()
    text = project.read("specs/teams/my-custom.yaml")
    assert "goal: |-\n  Add export:\n  as CSV\n" in text and "  supervisor:\n    persona: Terse\n" in text
    assert "  writer:\n    model: small\n    max_iterations: 7\n    tools: [files, shell, memory]\n" in text
    preview = project.run("--team", "my-custom", "--json").expect(0).json
    assert (preview["workers"], preview["limits"]["max_duration"]) == (2, 7200)
    assert [gate["name"] for gate in preview["gates"]] == ["tests", "make check"]


def test_a_run_is_started_its_plan_edited_and_its_record_found_in_history(project, serve, page):
    review = stage("review", "judge", needs=["build"], prompt="Look at {{ inputs.area }}")
    project.blueprint(PLAN, BUILD | {"artifacts": ["*.html"]}, review, inputs={"area": {"type": "string"}})
    work = {"write": {"a.txt": HOSTILE, "page.html": HOSTILE}, "say": HOSTILE}
    project.script(
        {
            "plan": plans(item("a", "a.txt", title=HOSTILE), item("b", "b.txt")),
            "build/a": work | answers(summary=HOSTILE + "\u202e", files=["a.txt"]),
            "review": answers(verdict="pass", findings=[], notes=[HOSTILE]),
        }
    )
    page.goto(serve().address)
    page.get_by_label("What should the team do?").fill("Make the letters")
    page.get_by_label("Blueprint").select_option("flow")
    page.get_by_label("Input: area").fill("--help; $(true)")
    press(page, "Start")
    expect(page.locator(".question")).to_contain_text(HOSTILE)
    expect(page.locator(".node[data-state=proposed]")).to_have_count(2)

    press(page, "Edit")
    page.get_by_label("Brief").first.fill("Use capitals.")
    page.get_by_label("Owns").first.fill("../a.txt")
    page.get_by_role("button", name="Remove task").last.click()
    press(page, "Approve as edited")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was decided")
    page.get_by_label("Owns").fill("a.txt")
    press(page, "Approve as edited")
    expect(page.locator(".title .badge")).to_contain_text("passed")
    assert "Use capitals." in project.calls("build/a")[0]["brief"] and not project.calls("build/b")
    assert "Look at --help; $(true)" in project.calls("review")[0]["brief"]

    page.keyboard.press("3")
    page.get_by_role("link", name="Make the letters").click()
    expect(page.locator(".verdict")).to_contain_text(HOSTILE)
    expect(page.locator(".patch .added")).to_have_text("+" + HOSTILE)
    expect(page.locator(".timeline rect.agent")).to_have_count(3)
    with page.expect_download() as download:
        page.get_by_role("link", name="page.html").click()
    assert download.value.path().read_text() == HOSTILE

    page.locator(".node[data-key='build/a']").press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(HOSTILE + "\\u202e")
    expect(dialog.locator(".patch .added")).to_have_text("+" + HOSTILE)
    dialog.get_by_text("coder · job").click()
    expect(dialog.locator("pre").last).to_contain_text(HOSTILE)
    assert_only_text(page)
    page.keyboard.press("Escape")
    expect(page.locator(".node[data-key='build/a']")).to_be_focused()


def test_a_run_from_a_terminal_is_sent_back_told_paused_resumed_and_cancelled(project, serve, page):
    project.blueprint(stage("first", gates=[{"approval": "Good?"}]), stage("second", needs=["first"]))
    turns = [writes("a.txt", "draft\n"), writes("a.txt", "final\n", hold="go", say="Rewriting")]
    project.script({"first": turns, "second": writes("b.txt", hold="never")})
    project.live("--limit", "check_interval=0.1").expect(3)
    page.goto(serve().address)
    status = page.locator(".title .badge")

    expect(page.locator(".question .added")).to_have_text("+draft")
    press(page, "Reject")
    page.keyboard.type("Not final")
    press(page, "Send back")
    expect(page.locator("td.of-doing")).to_contain_text("Rewriting")
    assert "Not final" in project.calls("first")[1]["brief"]

    page.get_by_label("Message for the team").fill("Use tabs")
    page.keyboard.press("Enter")
    expect(page.locator(".events")).to_contain_text("Use tabs")
    press(page, "Pause")
    expect(status).to_contain_text("pausing")
    project.release("go")
    expect(status).to_contain_text("paused")
    press(page, "Approve")
    expect(page.get_by_text("It goes on when you resume it.")).to_be_visible()
    press(page, "Resume")
    assert "Use tabs" in eventually(lambda: project.calls("second"), "the second agent")[0]["brief"]

    press(page, "Cancel")
    press(page, "Cancel the run")
    expect(status).to_contain_text("cancelled")


def test_a_failed_run_shows_why_and_its_stuck_task_can_be_tried_again(project, serve, page):
    project.blueprint(
        stage("work", retries=0, gates=[{"name": "right", "run": ["sh", "-c", "grep right *.txt"]}])
    )
    project.script({"work": [writes('a".txt', "wrong\n"), writes('a".txt', "right\n")]})
    run = project.live().failed().json["run"]
    page.goto(f"{serve().address}#history/{run}")
    page.locator(".tasks").get_by_role("button", name="work").click()
    expect(page.locator("dialog summary code")).to_have_text(['a\\".txt'])
    expect(page.get_by_role("dialog")).to_contain_text("attempt 1: gate")
    expect(page.locator("dialog .of-evidence code")).to_have_text("sh -c 'grep right *.txt'")
    expect(page.get_by_role("dialog")).not_to_contain_text("```")
    expect(page.locator("dialog .added")).to_have_text("+wrong")
    press(page, "Close")
    press(page, "Retry stuck tasks")
    expect(page.locator(".title .badge")).to_contain_text("verified")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the patch").click()
    assert download.value.path().read_text().endswith("+right\n")

    project.git("branch", "--force", f"teamwright/{run}", "main")
    reason = f"The branch teamwright/{run} now has other content than the run checked."
    expect(page.locator(".title .badge")).to_contain_text("passed")
    expect(page.locator(".notice").first).to_contain_text(reason)
    page.get_by_role("link", name="← All runs").click()
    expect(page.locator("tbody tr")).to_contain_text(reason)
    expect(page.locator("tbody .badge")).not_to_contain_text("verified")


def test_many_tasks_are_one_node_and_a_list_that_can_be_searched(project, serve, page):
    project.spec("teams", "default", {"workspace": {"sandbox": False}})
    items = [f"n{number}" for number in range(150)]
    project.blueprint(
        stage("each", run='test "$ORCHESTRATE_TASK" != each/n132', for_each=items, checkout=False)
    )
    run = project.live().failed().json["run"]
    page.goto(f"{serve().address}#history/{run}")
    expect(page.locator(".node")).to_contain_text("149 of 150 tasks done")
    rows = page.locator(".tasks tbody tr")
    expect(rows).to_have_count(25)
    expect(rows.first).to_contain_text("each/n132")
    page.keyboard.press("/")
    page.keyboard.type("n14")
    expect(rows).to_have_count(11)
