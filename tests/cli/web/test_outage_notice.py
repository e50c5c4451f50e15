"""A usage limit, as a person sees it in the terminal, in `status` and on the page."""

import json

import pytest
from scenes import stage
from scratch import eventually

expect = pytest.importorskip("playwright.sync_api").expect

LIMIT = "You've hit your usage limit. Try again at Jan 5th, 2099 7:11 PM."
NOTICE = "codex has reached its usage limit, which resets at 19:12"


def test_every_view_says_when_the_limit_resets(project, serve, page):
    event = json.dumps({"type": "turn.failed", "error": {"message": LIMIT}})
    script = f'case "$1" in --version) exec echo 99.0.0;; login) exit 0;; esac\ncat <<END\n{event}\nEND'
    project.program("codex", script)
    project.spec("teams", "default", {"workspace": {"sandbox": False}})
    project.blueprint(stage("a"))
    started = project.start_live("--provider", "codex")
    eventually(lambda: NOTICE in started.err, lambda: started.err)
    assert NOTICE in project.run("status").out

    page.goto(f"{serve().address}#history/{project.status().json['run']}")
    expect(page.locator(".notice").first).to_contain_text(NOTICE)
    project.run("pause")
    started.finish().expect(3, "paused")
