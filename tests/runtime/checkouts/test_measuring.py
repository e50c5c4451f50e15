"""A change is measured on the files, whatever the job did."""

import os
import sys
import tracemalloc

import pytest
from scratch_repository import pick

from teamwright.runtime.git.store import diff_for_review
from teamwright.runtime.model.jobs import Pick


def test_a_change_has_its_files_and_line_counts(user, start):
    user.commit({"gone": "1\n2\n"})
    run = start()
    change = run.agent("rm gone; echo more >> README.md; printf '\\0' > bin").change
    assert (change.files, change.created) == (("README.md", "bin", "gone"), ("bin",))
    assert (change.added, change.removed) == (1, 2)
    assert run.agent("touch README.md; mkdir empty").change is None


@pytest.mark.parametrize(
    "habit",
    [
        "git add -A; git commit -qm wip; git checkout -qb mine; git gc -q --prune=now",
        "git update-index --assume-unchanged README.md; echo a >> .git/info/exclude",
        "echo b > b; git stash -qu -- b; git config user.name Agent; git tag v9",
        "rm -rf .git",
        "rm -rf .git; ln -s .. .git",
        "mkdir -p src/__pycache__ node_modules/x; touch src/__pycache__/a.pyc node_modules/x/i.js .DS_Store",
        "mkfifo pipe .gitignore .gitattributes",
        "chmod 0 a README.md; chmod 0 .",
        "git init -q empty",
    ],
)
def test_no_habit_hides_a_change_or_reaches_the_next_job(user, start, habit):
    run = start()
    before = user.everything()
    worked = run.agent(f"echo a > a; echo more >> README.md; {habit}")
    assert worked.handoff and worked.change.files == ("README.md", "a")
    seen = run.sees("ls -A; cat README.md; git status --short; git tag; git stash list")
    assert seen == ".git\nREADME.md\nA project." and user.everything() == before


def test_the_files_of_a_nested_repository_are_captured(start):
    commit = "git add .; git -c user.name=A -c user.email=a@example.com commit -qm One"
    script = f"git init -q app; cd app; echo x > main; {commit}; git init -q in; touch in/f"
    assert start().agent(script).change.files == ("app/in/f", "app/main")


@pytest.mark.parametrize(
    "script, files",
    [
        ("rm README.md; mkfifo README.md", {"README.md"}),
        ("mv src lib; ln -s lib src", {"src", "src/a", "lib/a"}),
        ("echo b > src/b; chmod 0 src", {"src/b"}),
    ],
)
def test_odd_replacements_are_measured_and_undone(user, start, script, files):
    user.commit({"src/a": "a\n"})
    run = start()
    assert set(run.agent(script).change.files) == files
    assert run.sees("ls . src; cat src/a README.md").split()[-4:] == ["a", "a", "A", "project."]


def test_a_name_that_git_forbids_fails_the_job_and_loses_nothing_else(start):
    worked = start().agent("mkdir .GIT; touch .GIT/x a z")
    assert ".GIT/x" in worked.failure.detail and worked.change.files == ("a", "z")


@pytest.mark.parametrize("then", ["", 'ln -s "$HOME/repo" "$here"'])
def test_removing_the_checkout_fails_the_job_and_keeps_earlier_work(user, start, then):
    run = start()
    before, first = user.everything(), run.agent("echo a > a").change
    worked = run.agent(f'here=$PWD; cd /; rm -rf "$here"; {then}', carried=pick(first))
    assert worked.failure.category == "executor" and worked.change.files == ("a",)
    assert run.sees("ls") == "README.md" and user.everything() == before


def test_a_failed_job_is_measured_too(start):
    worked = start().agent("touch a; exit 3")
    assert worked.failure.category == "executor" and worked.change.files == ("a",)


def test_the_users_ignore_rules_and_the_teams_apply(user, start, tmp_path):
    (tmp_path / ".config/git").mkdir(parents=True)
    (tmp_path / ".config/git/ignore").write_text("*.swp")
    user.write({".git/info/exclude": "local\n"})
    run = start(ignore=("tmp", "**/*.bak"))
    assert run.agent("mkdir tmp; touch a a.swp local tmp/x a.bak").change.files == ("a",)


def test_a_deliverable_that_git_ignores_fails_naming_the_rule_until_it_is_mended(user, start):
    user.commit({".gitignore": "# built\nlib/\n"})
    run = start()
    first = run.agent("mkdir lib; touch lib/a.py lib/junk", files=["./lib/a.py", "../x", "/etc/passwd"])
    assert first.failure.category == "claim" and "`lib/` in .gitignore, line 2" in first.failure.detail
    assert first.handoff is None and first.change.files == ("lib/a.py",)
    assert run.agent("true", files=["lib/a.py"], carried=pick(first.change)).failure.category == "claim"
    mended = run.agent(": > .gitignore", files=["lib/a.py"], carried=pick(first.change))
    assert mended.handoff and mended.change.files == (".gitignore", "lib/a.py")


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system takes only UTF-8 names")
def test_a_name_that_is_not_utf8_survives(user, start):
    run = start()
    assert run.land("echo x > \"$(printf 'caf\\351')\"").files == ("caf\\xe9",)
    run.publish()
    assert user.on_branch() == {os.fsdecode(b"caf\xe9")} and run.apply() == ("caf\\xe9",)
    assert user.read(os.fsdecode(b"caf\xe9")) == "x\n"


def test_a_retry_finds_its_work_uncommitted_on_the_new_tip(start):
    run = start()
    first = run.agent("echo a > a; echo more >> README.md; touch stray").change
    run.land("echo b > b")
    carried = Pick(first.commit, ("README.md", "a"))
    retry = run.agent("cat b; git status --short; git diff --name-only", carried=carried)
    assert retry.handoff["summary"] == "b\n M README.md\n?? a\nREADME.md"
    assert retry.change.files == ("README.md", "a")
    assert run.sees("ls") == "README.md\nb"


@pytest.mark.parametrize("maker", [{}, {"commit": None}], ids=["from-checkout", "from-scratch"])
@pytest.mark.parametrize("taker", [{}, {"commit": None}], ids=["to-checkout", "to-scratch"])
def test_artifacts_are_handed_on_and_are_never_a_change(user, start, maker, taker):
    user.commit({".gitignore": "*.log\n"})
    run = start()
    made = run.agent("mkdir out; echo 1 > out/a; echo 2 > b.log", artifacts=("out", "*.log"), **maker)
    assert made.artifacts.paths == ("b.log", "out/a") and made.change is None
    taken = run.agent("cat out/a b.log; echo 3 > out/a", handed=(made.artifacts,), **taker)
    assert taken.handoff["summary"] == "1\n2" and taken.change is None


def test_a_critic_gets_the_table_of_files_then_a_bounded_patch(start):
    run = start()
    run.land("echo small > a; seq 100000 > big")
    brief = run.sees("cat", reviews=(run.base.commit.id, run.tip.id), access="read")
    assert brief.index("2 files changed") < brief.index("+small") and len(brief) < 150_000
    command = brief.partition("To see them, run: ")[2].partition("]")[0].replace("PATH", "big")
    assert run.sees(f"{command} | tail -1") == "+100000"


def test_a_huge_change_is_cut_for_a_critic_in_bounded_memory(start):
    run = start()
    run.land("yes 'a line of a log that was left behind' | head -n 500000 > log")
    tracemalloc.start()
    shown = diff_for_review(run.store, run.base.commit.id, run.tip.id)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    left_out = 500_000 - shown.count("+a line")
    assert peak < 3_000_000 and f"[{left_out:,} more lines are left out" in shown
