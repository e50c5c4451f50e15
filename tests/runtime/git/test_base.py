"""A run starts from what the user sees, and takes it without writing in their repository."""

import os

import pytest

from teamwright.compiler.errors import UserError
from teamwright.runtime.git.repository import Repository

KEY = "-----BEGIN " + "PRIVATE KEY-----\nTWFkZSB1cCBmb3IgYSB0ZXN0\n"


def test_a_folder_outside_any_repository_is_refused(tmp_path):
    with pytest.raises(UserError, match="git init"):
        Repository.find(tmp_path)


@pytest.mark.parametrize("version, cause", [(None, "not installed"), ("2.20.1", "too old")])
def test_a_missing_or_old_git_is_refused(tmp_path, monkeypatch, version, cause):
    if version:
        (tmp_path / "git").write_text(f"#!/bin/sh\necho git version {version}\n")
        (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=cause):
        Repository.find(tmp_path)


def test_a_survey_and_a_snapshot_write_nothing(user, start):
    user.commit({".gitignore": "*.log\n", "gone": "x", "same": "x", "staged": "x"})
    user.sh("rm gone; touch -t 203701010000 same; echo y > staged; git add staged; echo more >> README.md")
    user.write({"new.txt": "n", "a.log": "l", ".env": "A=1", "test_it.py": ""})
    before = user.everything()
    survey = Repository.find(user.root).info(None)
    assert (survey.ref, survey.uncommitted) == ("main", ("README.md", "gone", "staged"))
    assert (survey.untracked, survey.withheld) == (("new.txt", "test_it.py"), (".env",))
    assert "tests" in survey.found
    run = start()
    assert run.base.repo_info == survey and user.everything() == before
    assert run.sees("ls; cat staged") == "README.md\nnew.txt\nsame\nstaged\ntest_it.py\ny"


def test_secrets_never_reach_the_store(user, start, tmp_path):
    secrets = {"app/.env.local": "A=1", "deploy/id_ed25519": "k", "notes.pem": KEY, ".env.staged": "B=2"}
    secrets["account.json"] = '{"private_key": "' + KEY.replace("\n", "\\n") + '"}'
    user.write({**secrets, "parse.py": f"HEADER = {KEY.splitlines()[0]!r}\n"})
    user.sh("git add -N .env.staged")
    run = start()
    assert set(run.base.repo_info.withheld) == set(secrets) and run.base.repo_info.untracked == ("parse.py",)
    for id in user.sh(f"git hash-object {' '.join(secrets)}").split():
        assert run.store.git.attempt("cat-file", "-e", id).returncode


def test_the_users_litter_is_not_part_of_the_base(user, start):
    user.write({"__pycache__/a.pyc": "x", "node_modules/a/index.js": "x"})
    assert start().sees("ls") == "README.md"


def test_a_named_base_leaves_the_working_files_out(user, start):
    user.sh("git tag -a -m v1 v1")
    user.commit({"README.md": "later\n"})
    user.write({"new": "x"})
    run = start(ref="v1")
    assert run.sees("ls; cat README.md; git describe") == "README.md\nA project.\nv1"
    assert (run.base.repo_info.ref, run.base.branch_root) == ("v1", user.sh("git rev-parse HEAD~").strip())


@pytest.mark.parametrize("ref", ["nowhere", "--all", "HEAD:README.md", ""])
def test_a_base_that_is_no_commit_is_refused(user, ref):
    with pytest.raises(UserError, match="names no commit"):
        Repository.find(user.root).info(ref)


def test_the_base_says_which_names_mislead(user, start):
    user.commit({"v1.2/Makefile": "", ".github/a.yml": "", ".npmrc": "", "src/a.py": ""})
    base = start().base
    assert base.dotted_folders == ("v1.2",) and set(base.bare_files) == {".npmrc", "v1.2/Makefile"}


def test_variables_from_a_git_hook_are_not_followed(user, start, monkeypatch):
    other = user.beside("other", "git init -q other")
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.root / ".git/index"))
    before = other.everything()
    run = start()
    run.land("echo a > a")
    assert run.publish().commit and user.on_branch() == {"a"} and other.everything() == before


def test_a_run_outlives_the_users_pruning(user, start):
    user.commit({"doomed": "only in this commit"})
    run = start()
    user.sh("git reset -q --hard HEAD~; git reflog expire --expire=now --all; git gc -q --prune=now")
    run.land("cat doomed > copy; git log >&2")
    assert run.publish().commit and user.on_branch() == {"doomed", "copy"}
    user.sh("git fsck --strict")


def test_objects_are_copied_where_they_cannot_be_linked(user, start, monkeypatch):
    def across_devices(*_):
        raise OSError(18, "Invalid cross-device link")

    user.sh("git gc -q")
    user.commit({"loose": "x"})
    monkeypatch.setattr(os, "link", across_devices)
    assert start().sees("ls") == "README.md\nloose"


def test_a_branch_that_blocks_ours_is_refused_at_the_start(user, start):
    user.sh("git branch teamwright")
    with pytest.raises(UserError, match="git branch -m teamwright"):
        start()


def test_a_state_folder_inside_the_repository_is_refused(user, start, tmp_path):
    (user.root / "state").mkdir()
    (tmp_path / "state").symlink_to(user.root / "state")
    with pytest.raises(UserError, match="ORCHESTRATE_HOME"):
        start()
