"""`apply` merges a result into the user's files as they are now."""

import os
import stat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from teamwright.compiler.errors import UserError
from teamwright.runtime.git.apply import Step, apply

LINES = "".join(f"line {n}\n" for n in range(10))


def test_every_kind_of_change_comes_home_and_git_is_not_written(user, start):
    user.commit(
        {"old": "moved\n", "tool": "#!/bin/sh\n", "thing": "file", "folder/deep/in": "x", "lone/a": "x"}
    )
    run = start()
    run.land(
        "mv old new; chmod +x tool; ln -s README.md link; printf '\\0\\377' > bin; rm -r thing folder lone;"
        "mkdir thing; echo x > thing/in; echo now-a-file > folder"
    )
    git = {path: content for path, content in user.everything().items() if ".git" in path.parts}
    assert len(run.apply()) == 10
    assert git.items() <= user.everything().items()
    assert user.sh("ls; readlink link; cat folder thing/in").split() == [
        *("README.md", "bin", "folder", "link", "new", "thing", "tool"),
        *("README.md", "now-a-file", "x"),
    ]
    assert os.access(user.root / "tool", os.X_OK) and (user.root / "bin").read_bytes() == b"\0\xff"
    before = user.everything()
    assert run.apply() == () and user.everything() == before


def test_the_users_edits_and_permissions_are_kept(user, start):
    user.commit({"doc": LINES})
    run = start()
    run.land("sed 's/line 0/agent/' doc > new; mv new doc")
    user.write({"doc": LINES.replace("line 9", "user")})
    (user.root / "doc").chmod(0o600)
    assert run.apply() == ("doc",) and run.apply() == ()
    assert user.read("doc") == LINES.replace("line 0", "agent").replace("line 9", "user")
    assert stat.S_IMODE((user.root / "doc").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "agent, meanwhile, named",
    [
        ("echo agent > doc", "echo user > doc", "doc"),
        ("rm doc", "echo user >> doc", "doc"),
        ("echo agent >> doc", "rm doc", "doc"),
        ("echo agent > new", "echo user > new", "new"),
        ("echo agent > new", "echo user > new; echo new > .git/info/exclude", "new"),
        ("echo agent > new", "mkdir new; touch new/mine", "new"),
        ("mkdir new; touch new/a", "touch new", "new/a"),
        ("mkdir new; touch new/a", "mkdir ../outside; ln -s ../outside new", "new/a"),
        ("rm -r folder; touch folder", "touch folder/mine", "folder"),
        ("printf '\\0a' > bin", "printf '\\0u' > bin", "bin"),
    ],
)
def test_a_conflict_is_named_and_nothing_is_written(user, start, agent, meanwhile, named):
    user.commit({"doc": LINES, "folder/a": "x", "bin": b"\0"})
    run = start()
    run.land(f"{agent}; touch added")
    user.sh(meanwhile)
    before = user.everything()
    with pytest.raises(UserError) as refused:
        run.apply()
    assert refused.value.cause.splitlines()[1:] == [f"  {named}"] and user.everything() == before


def test_a_secret_in_the_way_is_neither_overwritten_nor_stored(user, start):
    user.write({".env": "TOKEN=mine\n"})
    run = start()
    run.land("echo TOKEN= > .env")
    with pytest.raises(UserError, match=r"\.env"):
        run.apply()
    assert run.store.git.attempt("cat-file", "-e", user.sh("git hash-object .env").strip()).returncode


NAMES = st.sampled_from(["a", "b c", "-r", 'q"*', "é\n", "\\"])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map(tuple)
TREES = st.dictionaries(PATHS, st.binary(max_size=3), max_size=4).map(
    lambda tree: {
        "/".join(path): content
        for path, content in tree.items()
        if not any(path[:n] in tree for n in range(len(path)))
    }
)


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(before=TREES, after=TREES)
def test_the_user_ends_up_with_exactly_what_the_agent_left(user, start, before, after):
    wanted = user.beside("wanted", "rm -rf wanted; mkdir wanted")
    wanted.write({"README.md": "new", **after})
    user.sh("rm -rf ./*")
    user.commit(before)
    run = start()
    run.land(f"rm -rf ./*; cp -R '{wanted.root}'/. .")
    run.apply()
    assert user.sh("diff -r -x .git . ../wanted") == ""


@settings(max_examples=8, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(first=TREES, second=TREES, reverts=st.booleans())
def test_a_second_apply_ends_with_exactly_the_latest_result(user, start, first, second, reverts):
    user.sh("git clean -fdq; git checkout -q .")
    run, steps = start(), []
    for number, tree in enumerate((first, second)):
        wanted = user.beside("wanted", "rm -rf wanted; mkdir wanted")
        wanted.write({"README.md": f"version {number}", **tree})
        old = run.tip.id
        run.land(f"rm -rf ./*; cp -R '{wanted.root}'/. .")
        if reverts:
            user.sh("git clean -fdq; git checkout -q .")
        apply(run.repository, run.store, [*steps, Step(old, run.tip.id)], saving_to=run.folder / "replaced")
        steps.append(Step(old, run.tip.id, was_applied=True))
        assert user.sh("diff -r -x .git . ../wanted") == ""


@pytest.mark.parametrize("old, new", [("Util.py", "util.py"), ("util.py", "Util.py"), ("Lib/a", "lib/a")])
def test_a_rename_of_case_alone_keeps_the_file(user, start, old, new):
    user.commit({old: "content\n"})
    run = start()
    top_old, top_new = old.split("/")[0], new.split("/")[0]
    run.land(f"mv {top_old} between; mv between {top_new}")
    user.sh("git config core.ignorecase true")
    assert run.apply() == tuple(sorted((old, new))) and run.apply() == ()
    assert {path.name for path in user.root.iterdir()} == {".git", "README.md", top_new}
    assert user.read(new) == "content\n"


def test_deleting_many_files_lists_their_folder_only_a_few_times(user, start, monkeypatch):
    user.commit({f"many/{n}": "" for n in range(200)})
    run = start()
    run.land("rm -r many")
    listed = []

    def counted(function):
        return lambda path: listed.append(path) or function(path)

    for name in ("listdir", "scandir"):
        monkeypatch.setattr(os, name, counted(getattr(os, name)))
    assert len(run.apply()) == 200 and not (user.root / "many").exists()
    assert sum(str(path).endswith("many") for path in listed) <= 2
