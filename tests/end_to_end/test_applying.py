"""`apply` as a user meets it: repeated, interrupted, on other work, and among files that git lacks."""

from pathlib import Path

import pytest
from scenes import stage, writes

LINES = "".join(f"line {n}\n" for n in range(20))
FIRST = LINES.replace("line 1\n", "debug\n").replace("line 5\n", "feature\n")
FINAL = LINES.replace("line 5\n", "feature\n").replace("line 10\n", "more\n")


def shell(project, script, *options):
    project.blueprint(stage("a"))
    project.script({"a": {"sh": script}})
    return project.live(*options).passed().json


def applied(project, *arguments):
    return project.run("apply", *arguments, "--json").expect(0).json


def edit(project, old, new):
    project.write("app", project.read("app").replace(old, new))


@pytest.mark.parametrize(
    "meanwhile", ["nothing", "commit", "revert", "edit", "revert and edit", "edit applied"]
)
def test_a_second_apply_goes_on_from_the_first(project, meanwhile):
    project.write("app", LINES)
    project.blueprint(stage("a"), stage("b", needs=["a"], retries=0))
    undo = {"write": {"app": FINAL, "new": "1\n2\n"}, "sh": "rm -r scratch"}
    project.script(
        {"a": {"write": {"app": FIRST, "scratch/x": "x\n", "new": "1\n"}}, "b": [{"exit": 1}, undo]}
    )
    project.live().failed()
    applied(project, "--partial")
    expected = FINAL
    if meanwhile == "commit":
        project.commit()
    if meanwhile.startswith("revert"):
        project.git("stash", "--include-untracked")
    if "edit" in meanwhile:
        line = "feature\n" if meanwhile == "edit applied" else "line 18\n"
        edit(project, line, "mine\n")
        expected = FINAL.replace(line, "mine\n")
    project.resume("--retry-blocked").passed()
    assert applied(project)["overridden"] == (["app"] if meanwhile == "edit applied" else [])
    assert (project.read("app"), project.read("new")) == (expected, "1\n2\n")
    assert not (project.root / "scratch").exists()
    assert applied(project)["files"] == []


@pytest.mark.parametrize("how", ["merged with git", "applied, and a new run built on it"])
def test_apply_goes_on_from_a_part_that_was_taken_another_way(project, how):
    project.blueprint(stage("a"), stage("b", needs=["a"], retries=0))
    project.write("untracked", "mine\n")
    undo = writes("app", "final\n", sh="rm scratch")
    project.script({"a": {"write": {"app": "draft\n", "scratch": "x\n"}}, "b": [{"exit": 1}, undo]})
    branch = project.live().failed().json["branch"]
    if how == "merged with git":
        project.git("merge", "--quiet", branch)
        project.resume("--retry-blocked").passed()
    else:
        applied(project, "--partial")
        project.resume("--retry-blocked").passed()
        project.script({"a": writes("one"), "b": writes("two")})
        project.live("--base", branch).passed()
    applied(project)
    assert project.read("app") == "final\n" and not (project.root / "scratch").exists()


def test_a_reverted_result_is_applied_again_or_conflicts_but_is_never_skipped(project):
    project.write("app", LINES)
    shell(project, "sed 's/line 5/feature/' app > new; mv new app")
    applied(project)
    project.git("checkout", ".")
    assert applied(project)["files"] == ["app"]
    project.git("checkout", ".")
    edit(project, "line 6\n", "mine\n")
    assert "conflict" in project.run("apply").refused()


@pytest.mark.parametrize("first_run", ["not applied", "applied and edited", "merged"])
def test_a_run_brings_the_work_that_it_was_built_on(project, first_run):
    project.blueprint(stage("a"))
    project.script({"a": [writes("first"), writes("second")]})
    first = project.live().passed().json
    project.live("--base", first["branch"]).passed()
    expected = "x\n"
    if first_run == "merged":
        project.git("merge", "--quiet", first["branch"])
    if first_run == "applied and edited":
        applied(project, first["run"])
        project.write("first", expected := "mine\n")
    assert (applied(project)["built_on"] is None) == (first_run == "merged")
    assert (project.read("first"), project.read("second")) == (expected, "x\n")


def test_uncommitted_changes_beneath_an_earlier_run_are_no_conflict(project):
    project.write("app", "committed\n")
    project.blueprint(stage("a"))
    project.write("app", "uncommitted\n")
    project.script({"a": [writes("app", "first\n"), writes("second")]})
    project.live("--base", project.live().passed().json["branch"]).passed()
    assert applied(project)["files"] == ["app", "second"]
    assert project.read("app") == "first\n"


def test_a_run_is_refused_if_the_work_beneath_it_conflicts(project):
    project.blueprint(stage("a"))
    project.script({"a": [writes("first"), writes("second")]})
    project.live("--base", project.live().passed().json["branch"]).passed()
    project.write("first", "mine\n")
    assert "first" in project.run("apply").refused()
    assert not (project.root / "second").exists()


def test_what_the_user_amended_away_does_not_come_back(project):
    project.commit()
    project.write("mistake", "x\n")
    shell(project, "echo x > a")
    project.git("rm", "--quiet", "mistake")
    project.git("commit", "--quiet", "--amend", "--no-edit")
    assert applied(project)["files"] == ["a"]


def test_no_content_is_lost_that_git_has_no_copy_of(project):
    project.write("tracked", "committed\n")
    project.write("dirty", "committed\n")
    project.blueprint(stage("a"))
    for name in ("deleted", "changed", "renamed", "dirty"):
        project.write(name, f"my {name}\n")
    project.script({"a": {"sh": "rm deleted tracked dirty; echo new > changed; mv renamed other"}})
    branch = project.live().passed().json["branch"]
    result = applied(project)
    assert result["files"] == ["changed", "dirty", "other", "renamed", "tracked"]
    assert (result["not_deleted"], result["saved"]) == (["deleted"], ["changed"])
    assert project.git("show", f"{branch}^:dirty") == "my dirty\n"
    assert "deleted" in project.run("apply").expect(0).out.split()
    project.run("clean").expect(0)
    assert project.read("deleted") == "my deleted\n"
    assert Path(result["saved_in"], "changed").read_text() == "my changed\n"


def test_uncommitted_changes_are_not_deleted_once_the_branch_is_gone(project):
    project.blueprint(stage("a"))
    project.write("README.md", "uncommitted\n")
    project.script({"a": {"sh": "rm README.md"}})
    project.git("branch", "-D", project.live().passed().json["branch"])
    assert applied(project)["not_deleted"] == ["README.md"]


def test_uncommitted_changes_beneath_an_earlier_run_are_saved_if_git_has_no_copy(project):
    project.blueprint(stage("a"))
    project.write("README.md", "uncommitted\n")
    project.script({"a": [writes("README.md", "rewritten\n"), writes("second")]})
    earlier = project.live().passed().json["branch"]
    later = project.live("--base", earlier).passed().json["branch"]
    project.git("branch", "-D", earlier, later)
    result = applied(project)
    assert project.read("README.md") == "rewritten\n"
    assert Path(result["saved_in"], "README.md").read_text() == "uncommitted\n"


def test_a_killed_apply_is_finished_by_the_next_and_leaves_no_litter(project):
    shell(project, "mkdir g; cd g; seq 1000 | xargs touch")
    before = set(project.root.iterdir())
    process = project.start("apply").process
    while process.poll() is None and set(project.root.iterdir()) == before:
        pass
    process.kill()
    process.wait()
    applied(project)
    assert set(project.git("ls-files", "--others").split()) == {f"g/{n}" for n in range(1, 1001)}
    assert not list(project.folder.glob("state/repositories/*/runs/*/store/applying/*"))


@pytest.mark.parametrize("deleted_by", ["the earlier run", "the later run"])
@pytest.mark.parametrize("branches", ["deleted", "kept"])
def test_uncommitted_changes_beneath_an_earlier_run_are_deleted_only_if_git_has_them(
    project, deleted_by, branches
):
    project.blueprint(stage("a"))
    project.write("README.md", "uncommitted\n")
    turns = [writes("first"), writes("second")]
    turns[deleted_by == "the later run"]["sh"] = "rm README.md"
    project.script({"a": turns})
    earlier = project.live().passed().json["branch"]
    later = project.live("--base", earlier).passed().json["branch"]
    if branches == "deleted":
        project.git("branch", "-D", earlier, later)
    result = applied(project)
    assert (project.read("first"), project.read("second")) == ("x\n", "x\n")
    if branches == "deleted":
        assert result["not_deleted"] == ["README.md"] and project.read("README.md") == "uncommitted\n"
    else:
        assert not (project.root / "README.md").exists()
