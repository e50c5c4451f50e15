"""Repositories as people really have them."""

import shutil

import pytest
from scratch_repository import BRANCH

from teamwright.compiler.errors import UserError
from teamwright.runtime.git.repository import Repository

LOCAL = "git -c protocol.file.allow=always"
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")


def round_trip(user, run):
    """An agent can use git, and its change reaches a sound branch and the user's files."""
    assert run.sees("git log --oneline >&2; git diff; git status --short") == ""
    run.land("echo more >> README.md; echo a > a; git add -A; git commit -qm wip")
    published = run.publish()
    assert published.commit, published.problem
    assert user.sh(f"git show {BRANCH}:a; git fsck --no-dangling") == "a\n"
    assert run.apply() == ("README.md", "a") and user.read("README.md").endswith("more\n")


@pytest.fixture
def origin(user):
    user.commit({"in/a": "first", "out/b": "first"})
    user.commit({"in/a": "second", "out/b": "other"})
    user.sh("git config uploadpack.allowFilter true")
    return user


@pytest.mark.parametrize(
    "script",
    [
        'git clone -q --depth 1 "file://$PWD/repo" it',
        'git clone -q --filter=blob:none "file://$PWD/repo" it',
        'git clone -q --filter=tree:0 "file://$PWD/repo" it',
        "git clone -q --shared repo it",
        "git clone -q --separate-git-dir apart repo it",
        "git -C repo worktree add -q ../it",
        "git clone -q repo it; git -C it switch -q --detach HEAD~",
        "git clone -q repo it; git -C it update-index --split-index --index-version 4",
        "git init -q it; echo new > it/README.md",
        "git init -q it; echo new > it/README.md; git -C it add .",
        "git init -q --object-format=sha256 it; cd it; echo x > README.md; git add .; git commit -qm One",
    ],
    ids=[
        "shallow",
        "blobless",
        "treeless",
        "shared",
        "apart",
        "worktree",
        "detached",
        "split",
        "unborn",
        "unborn-staged",
        "sha256",
    ],
)
def test_any_kind_of_clone_works(origin, start, script):
    user = origin.beside("it", script)
    round_trip(user, start(user))


def test_a_subfolder_of_an_oddly_named_repository_works(origin, start):
    name = "a b:c'\"é%"
    user = origin.beside(name, "true")
    shutil.copytree(origin.root, user.root)
    round_trip(user, start(user, cwd=user.root / "in"))


@pytest.mark.parametrize("option, seen", [("", "in/a\nout/b"), ("--filter=blob:none", "in/a")])
def test_a_sparse_clone_gives_agents_all_that_it_holds(origin, start, option, seen):
    clone = f'git clone -q --sparse {option} "file://$PWD/repo" it'
    user = origin.beside("it", f"{clone}; git -C it sparse-checkout set --sparse-index in")
    user.write({"in/a": "edited"})
    before = user.everything()
    run = start(user)
    assert run.sees("ls -d */*") == seen and user.everything() == before
    round_trip(user, run)
    assert user.on_branch() == {"README.md", "a", "in/a"}


def test_a_change_outside_the_sparse_checkout_is_on_the_branch_and_waits_to_be_applied(origin, start):
    user = origin.beside("it", "git clone -q --sparse repo it")
    run = start(user)
    run.land("echo new > out/b")
    assert run.publish().commit and user.on_branch() == {"out/b"}
    with pytest.raises(UserError, match="sparse-checkout add"):
        run.apply()
    user.sh("git sparse-checkout add out")
    assert run.apply() == ("out/b",)


def test_a_file_that_was_never_fetched_cannot_be_overwritten_unseen(origin, start):
    user = origin.beside("it", 'git clone -q --sparse --filter=blob:none "file://$PWD/repo" it')
    failure = start(user).agent("mkdir out; echo new > out/b").failure
    assert failure.category == "ownership" and "out/b" in failure.detail


def test_a_base_that_a_partial_clone_lacks_is_refused_without_fetching(origin, start):
    user = origin.beside("it", 'git clone -q --filter=blob:none "file://$PWD/repo" it')
    before = user.everything()
    with pytest.raises(UserError, match=r"partial clone.*in/a"):
        start(user, ref="HEAD~")
    assert user.everything() == before


def test_a_merge_in_progress_is_taken_as_seen_and_stays_in_progress(user, start):
    user.sh("git switch -qc side")
    user.commit({"clash": "side\n", "extra": "x"})
    user.sh("git switch -q main")
    user.commit({"clash": "main\n"})
    user.sh("git merge side || true")
    run = start()
    assert run.sees("grep -c '<<<' clash; cat extra") == "1\nx"
    round_trip(user, run)
    assert "clash" in user.sh("git ls-files -u") and (user.root / ".git/MERGE_HEAD").exists()


@pytest.fixture
def with_submodule(user):
    user.beside("leaf", "git init -q leaf").commit({"leaf.txt": "leaf\n"})
    lib = user.beside("lib", f"git init -q lib; cd lib; {LOCAL} submodule -q add ../leaf leaf")
    lib.commit({"lib.txt": "one\n"})
    user.sh(f"{LOCAL} submodule -q add ../lib vendor/lib; {LOCAL} submodule -q update --init --recursive")
    user.commit()
    return user


def test_submodules_are_filled_as_the_user_sees_them_and_stay_pointers_on_the_branch(with_submodule, start):
    user = with_submodule
    user.write({"vendor/lib/lib.txt": "edited\n"})
    before = user.everything()
    run = start()
    assert user.everything() == before
    assert run.check("grep edited vendor/lib/lib.txt && test -e vendor/lib/leaf/leaf.txt").passed
    round_trip(user, run)
    assert user.on_branch() == {"README.md", "a"}
    assert start(ref="HEAD").sees("cat vendor/lib/lib.txt vendor/lib/leaf/leaf.txt") == "one\nleaf"


def test_a_submodule_moved_to_another_commit_is_an_uncommitted_change(with_submodule, start):
    with_submodule.sh("cd vendor/lib; echo two > lib.txt; git commit -qam Two")
    run = start()
    run.land("cp vendor/lib/lib.txt a")
    run.publish()
    assert with_submodule.on_branch() == {"a", "vendor/lib"}
    assert with_submodule.sh(f"git show {BRANCH}:a") == "two\n"


def test_a_change_inside_a_submodule_fails_by_name_and_the_rest_is_kept(with_submodule, start):
    worked = start().agent("echo x >> vendor/lib/lib.txt; touch a")
    assert worked.failure.category == "ownership" and "vendor/lib/lib.txt" in worked.failure.detail
    assert worked.change.files == ("a",)


def test_a_submodule_that_the_user_left_empty_stays_empty(with_submodule, start):
    user = with_submodule.beside("it", "git clone -q repo it")
    run = start(user)
    round_trip(user, run)
    assert run.sees("ls vendor vendor/lib").split() == ["vendor:", "lib", "vendor/lib:"]


def test_an_untracked_repository_is_seen_and_stays_off_the_branch(user, start):
    user.sh("git init -q tools; echo t > tools/t; git init -q empty")
    run = start()
    assert run.sees("cat tools/t") == "t"
    round_trip(user, run)
    assert user.on_branch() == {"README.md", "a"}


@pytest.fixture
def with_lfs(user):
    user.sh("git lfs install --local; git lfs track '*.bin'")
    user.commit({"old.bin": "old content"})
    return user


@needs_lfs
def test_lfs_files_have_their_content_in_checkouts_and_are_pointers_on_the_branch(with_lfs, start):
    user = with_lfs
    user.write({"old.bin": "new content", "untracked.bin": "untracked"})
    before = user.everything()
    Repository.find(user.root).info(None)
    run = start()
    assert user.everything() == before
    run.land('test -z "$(git status --short)"; cat old.bin untracked.bin > made.bin')
    assert run.check("grep 'new contentuntracked' made.bin").passed
    assert run.publish().commit and "oid sha256:" in user.sh(f"git show {BRANCH}:made.bin")
    user.sh(f"git worktree add -q ../look {BRANCH}")
    assert user.sh("cat ../look/made.bin ../look/old.bin") == "new contentuntrackednew content"
    assert run.apply() == ("made.bin",) and user.read("made.bin") == "new contentuntracked"


@needs_lfs
def test_a_base_whose_lfs_files_were_never_fetched_is_refused(with_lfs, start):
    shutil.rmtree(with_lfs.root / ".git/lfs/objects")
    with pytest.raises(UserError, match=r"LFS.*old\.bin"):
        start(ref="HEAD")


@needs_lfs
def test_an_lfs_file_that_is_only_in_the_working_folder_has_its_content(with_lfs, start):
    with_lfs.sh("touch -t 202001010000 old.bin; git status; rm -r .git/lfs/objects")
    assert start().sees("cat old.bin") == "old content"


@pytest.mark.parametrize(
    "script", ["git config core.autocrlf true", "echo '*.txt text eol=crlf' > .gitattributes"]
)
def test_line_endings_are_converted_as_the_user_has_it(user, start, script):
    user.sh(script)
    user.commit({"a.txt": "one\r\n", "same.txt": "same\r\n"})
    run = start()
    change = run.land("test $(wc -c < a.txt) = 5; printf 'two\\r\\n' >> a.txt; touch same.txt")
    assert (change.files, change.added, change.removed) == (("a.txt",), 1, 0)
    run.publish()
    run.apply()
    assert user.sh(f"git show {BRANCH}:a.txt") == "one\ntwo\n" and user.read("a.txt") == "one\r\ntwo\r\n"


def test_a_file_committed_against_its_own_rules_is_no_change_until_it_is_edited(user, start):
    user.commit({"a.txt": "one\r\n", "b.txt": "one\r\n"})
    user.sh("touch -t 202001010000 *.txt; git status; echo '*.txt text eol=lf' > .git/info/attributes")
    run = start()
    assert run.base.repo_info.uncommitted == ()
    assert run.land("touch -t 203701010000 a.txt; echo two > b.txt").files == ("b.txt",)
    assert run.apply() == ("b.txt",) and user.read("b.txt") == "two\n"


def test_a_filter_is_the_users_own_even_if_an_agent_rewrites_its_script(user, start):
    user.write({"rot.sh": "tr a-z n-za-m\n", ".gitattributes": "*.rot filter=rot\n"})
    user.sh("git config filter.rot.clean 'sh rot.sh'; git config filter.rot.smudge 'sh rot.sh'")
    user.commit({"a.rot": "abc\n"})
    run = start()
    run.land("cat a.rot a.rot > b.rot; echo 'echo mine' > rot.sh")
    run.publish()
    assert user.sh(f"git show {BRANCH}:b.rot") == "nop\nnop\n"
    run.apply()
    assert user.read("b.rot") == "abc\nabc\n"


def test_a_filter_that_does_not_work_is_refused_at_the_start(user, start):
    user.commit({".gitattributes": "*.x filter=lost\n"})
    user.write({"a.x": "x"})
    user.sh("git config filter.lost.clean no-such-program; git config filter.lost.required true")
    with pytest.raises(UserError, match="lost"):
        start()


def test_a_filter_that_cannot_check_files_out_is_refused_at_preflight(user, start):
    user.sh(
        "git config filter.f.clean cat; git config filter.f.smudge false; git config filter.f.required true"
    )
    user.commit({".gitattributes": "*.x filter=f\n", "a.x": "x"})
    with pytest.raises(UserError, match=r"a\.x"):
        start().prepare()


def test_hooks_signing_and_diff_drivers_never_run(user, start, tmp_path):
    alarm = tmp_path / "alarm"
    alarm.write_text(f"#!/bin/sh\necho \"$0\" >> '{tmp_path}/rang'\nexit 1\n")
    alarm.chmod(0o755)
    user.commit({".gitattributes": "* diff=mine\n"})
    (tmp_path / "hooks").mkdir()
    for hook in ("pre-commit", "post-checkout", "post-index-change", "reference-transaction"):
        (tmp_path / "hooks" / hook).symlink_to(alarm)
    programs = ("gpg.program", "core.fsmonitor", "diff.mine.textconv", "diff.external")
    user.sh("".join(f"git config --global {name} '{alarm}';" for name in programs))
    user.sh(f"git config --global commit.gpgSign true; git config --global core.hooksPath '{tmp_path}/hooks'")
    run = start()
    run.land("echo a > a; git add a; git commit -qm wip")
    assert run.publish().commit and run.apply() and "+a" in run.store.patch(run.base.commit.id, run.tip.id)
    assert not (tmp_path / "rang").exists()
