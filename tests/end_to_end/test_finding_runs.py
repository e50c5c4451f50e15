"""Runs follow their repository, and no other repository gets them."""

import shutil
import sys

import pytest
from scenes import stage, writes
from scratch import LIVE, eventually

from teamwright.runtime.storage.run_folders import Runs


def stuck(project, **keys):
    """A run that has landed nothing, so no branch points to it."""
    project.spec("blueprints", "flow", {"stages": [stage("a", retries=0)], **keys})
    project.script({"a": [{"exit": 1}, writes("a")]})
    return project.live().failed().json["run"]


def listed(project, root=None):
    return [run["run"] for run in project.run("history", "--json", cwd=root).expect(0).json]


def as_first_released(project):
    """That version recorded no owners."""
    for owners in project.folder.glob("state/repositories/*/owners"):
        shutil.rmtree(owners)


def move(project, how):
    old, project.root = project.root, project.folder / "new place"
    if how == "rename":
        old.rename(project.root)
    else:
        shutil.copytree(old, project.root, symlinks=True)  # As `mv` does across file systems.
        shutil.rmtree(old)
    return old


def init_unrelated(project, root):
    root.mkdir()
    project.git("-C", root, "init", "--quiet")
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    project.git("-C", root, *identity, "commit", "--quiet", "--allow-empty", "--message=Other")


@pytest.mark.parametrize("stored", ["now", "by the first release"])
@pytest.mark.parametrize("how, has_commit", [("rename", True), ("copy", True), ("copy", False)])
def test_runs_follow_a_move_and_not_the_path(project, how, has_commit, stored):
    if has_commit:
        project.commit()
    run = stuck(project)
    if stored != "now":
        as_first_released(project)
    old = move(project, how)
    init_unrelated(project, old)
    assert listed(project, old) == []
    assert project.run("clean", "--all", "--json", cwd=old).expect(0).json["removed"] == []
    assert project.resume("--retry-blocked").passed().json["run"] == run
    project.run("apply").expect(0)
    assert project.read("a") == "x\n" and listed(project, old) == []


def test_a_moved_run_finds_its_filter_its_interpreter_and_its_objects(project):
    project.write(".gitignore", ".venv\n")
    project.write(".gitattributes", "a filter=upper\n")
    project.write("upper.sh", "tr a-z A-Z\n")
    project.write("test_a.py", "def test_a():\n    pass\n")
    project.write(".venv/bin/python", f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (project.root / ".venv/bin/python").chmod(0o755)
    for key, value in {"clean": "sh upper.sh", "smudge": "cat", "required": "true"}.items():
        project.git("config", f"filter.upper.{key}", value)
    project.commit()
    stuck(project, gates=["tests"])
    move(project, "rename")
    project.env["ORCHESTRATE_HOME"] = str((project.folder / "state").rename(project.folder / "new state"))
    ended = project.resume("--retry-blocked").passed()
    assert ended.json["gates"][0]["passed"] and project.show(ended, "a") == "X\n"


def test_copies_clones_and_worktrees_have_runs_of_their_own(project):
    project.commit()
    run = stuck(project)
    copy, clone, worktree = (project.folder / name for name in ("copy", "clone", "worktree"))
    shutil.copytree(project.root, copy)
    project.git("clone", "--quiet", ".", clone)
    project.git("worktree", "add", "--quiet", worktree)
    assert [listed(project, root) for root in (copy, clone, worktree)] == [[], [], []]
    shutil.copytree(project.root / "specs", worktree / "specs", dirs_exist_ok=True)
    other = project.live(cwd=worktree).json["run"]
    project.git("worktree", "move", worktree, project.folder / "moved")
    assert listed(project, project.folder / "moved") == [other] and listed(project) == [run]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_repositories_that_share_their_template_files_do_not_share_runs(project, link):
    other, shared = project.folder / "other", project.folder / "description"
    init_unrelated(project, other)
    shared.touch()
    for root in (project.root, other):
        (root / ".git/description").unlink(missing_ok=True)
        getattr(root / ".git/description", link)(shared)
    project.commit()
    run = stuck(project)
    assert listed(project, other) == [] and listed(project) == [run]


def test_a_new_clone_in_the_old_place_takes_nothing_from_the_original(project):
    project.commit()
    run = stuck(project)
    old = move(project, "rename")
    project.git("clone", "--quiet", ".", old)
    assert listed(project, old) == [run] and listed(project) == [run]


def test_runs_that_two_repositories_stored_under_one_path_are_told_apart(project):
    project.commit()
    first = stuck(project)
    shutil.rmtree(project.root / ".git")
    project.git("init", "--quiet")
    project.git("config", "user.name", "Another")
    project.git("config", "user.email", "another@example.com")
    project.commit()
    second = project.live().json["run"]
    old, new = sorted(project.folder.glob("state/repositories/*"))
    (new / "runs" / second).rename(old / "runs" / second)
    shutil.rmtree(new)
    as_first_released(project)
    assert listed(project) == [second]
    project.run("clean", "--all").expect(0)
    assert (old / "runs" / first / "store").exists() and (old / "mirror").exists()


def test_resume_waits_for_a_run_that_is_just_exiting_to_wait(project):
    release = project.folder / "release"
    project.spec("teams", "default", {"notify": f"while ! test -e {release}; do sleep 0.05; done"})
    project.blueprint(stage("a", run="true", gates=[{"approval": "Go on?"}]))
    exiting = project.start_live()

    def is_waiting():
        runs = Runs.of(project.root, project.folder / "state").all()
        return runs and runs[0].read().status == "waiting"

    eventually(is_waiting, "the run stops to wait")
    assert "resume" in project.run("approve").expect(0).out
    resuming = project.start("resume", "--json", env=LIVE)
    project.status()  # It takes about as long as `resume` needs to reach the lock.
    project.status()
    release.touch()
    assert exiting.finish().expect(3).json["waiting_for"] == []
    resuming.finish().passed()
