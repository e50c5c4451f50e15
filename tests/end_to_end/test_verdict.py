"""`verified` is about the branch as it is now."""

import pytest
from forking import project as project
from scenes import stage, writes

SHIP = [{"run": "test -f a"}, {"approval": "Ship it?"}]
NEEDS_HELPER = "test ! -e app.py || python3 app.py"


def reasons(ended):
    assert ended.json["verified"] == (not ended.json["unverified"])
    return {reason["kind"]: reason["detail"] for reason in ended.json["unverified"]}


def verified_branch(project):
    project.blueprint(stage("a", gates=[{"run": "true"}]))
    project.script({"a": writes("a")})
    ended = project.live().passed()
    assert not reasons(ended)
    return ended.json["branch"]


def waiting_branch(project):
    project.blueprint(stage("a"), gates=SHIP)
    project.script({"a": writes("a")})
    return project.live().expect(3).json["branch"]


def approve_and_resume(project):
    project.run("approve").expect(0)
    return project.resume()


def commit_on(project, branch, path):
    project.git("checkout", "-q", branch)
    project.write(path, "by hand\n")
    project.commit()
    project.git("checkout", "-q", "main")


@pytest.mark.parametrize(("gates", "kind"), [([], "no-gate"), (["tests"], "not-run")])
def test_a_run_that_measured_nothing_says_so(project, gates, kind):
    project.blueprint(stage("a", gates=gates))
    project.script({"a": writes("a")})
    assert list(reasons(project.live().passed())) == [kind]


@pytest.mark.parametrize("undo", [("branch", "-D", "{}"), ("branch", "-f", "{}", "main")])
def test_a_branch_that_was_deleted_or_reset_during_the_run_is_written_again(project, undo):
    branch = waiting_branch(project)
    project.git(*(word.format(branch) for word in undo))
    ended = approve_and_resume(project).passed()
    assert not reasons(ended) and project.show(ended, "a") == "x\n"


def test_a_branch_that_was_replaced_during_the_run_pauses_it(project):
    branch = waiting_branch(project)
    project.git("branch", "-f", branch, "main")
    commit_on(project, branch, "mine")
    assert "commits that the run did not make" in approve_and_resume(project).expect(3).json["reason"]
    project.git("branch", "-m", branch, "mine")
    assert not reasons(project.resume().passed())


def test_a_commit_on_top_during_the_run_is_kept_and_not_vouched_for(project):
    branch = waiting_branch(project)
    commit_on(project, branch, "a")
    ended = approve_and_resume(project).passed()
    assert branch in reasons(ended)["branch"] and project.show(ended, "a") == "by hand\n"


def test_every_view_stops_vouching_for_a_changed_branch_until_it_is_put_back(project):
    branch = verified_branch(project)
    commit_on(project, branch, "a")
    detail = reasons(project.status())["branch"]
    assert branch in detail and reasons(project.resume().passed()) == {"branch": detail}
    assert reasons(project.run("report", "--json")) == {"branch": detail}
    for command in (["status"], ["report"], ["report", "--format", "markdown"], ["history"]):
        shown = " ".join(project.run(*command).expect(0).out.replace("\\", "").split())
        assert detail in shown and "and verified" not in shown and "✓ verified" not in shown, command
    project.git("branch", "-f", branch, f"{branch}^")
    assert not reasons(project.status())


def test_rewording_a_commit_changes_no_content(project):
    project.write(".gitignore", "")
    branch = verified_branch(project)
    project.git("checkout", "-q", branch)
    project.git("commit", "-q", "--amend", "-m", "Other words")
    assert not reasons(project.status())


@pytest.mark.parametrize("how", ["merge --no-edit", "merge --squash", "cherry-pick", None])
def test_a_deleted_branch_stays_verified_only_if_it_was_merged(project, how):
    branch = verified_branch(project)
    commit_on(project, "main", "other")
    if how:
        project.git(*how.split(), branch)
        project.commit()
    project.git("branch", "-D", branch)
    assert list(reasons(project.status())) == ([] if how else ["branch"])


@pytest.mark.parametrize(
    "how", ["squashed", "applied and committed in pieces", "merged into a detached HEAD"]
)
def test_a_merge_is_recognised_though_a_task_undid_anothers_work(project, how):
    project.blueprint(stage("a", gates=[{"run": "true"}]), stage("b", needs=["a"]))
    project.script({"a": writes("scratch"), "b": {"sh": "rm scratch; echo 1 > one; echo 2 > two"}})
    branch = project.live().passed().json["branch"]
    if how == "squashed":
        project.git("merge", "--squash", branch)
    elif how == "merged into a detached HEAD":
        project.git("checkout", "-q", "--detach")
        project.git("merge", branch)
    else:
        project.run("apply").expect(0)
        project.git("add", "one")
        project.git("commit", "-q", "-m", "One")
    project.commit()
    project.git("branch", "-D", branch)
    assert not reasons(project.status())


def test_a_refused_fetch_is_told_in_gits_words(project):
    project.blueprint(stage("a", gates=[{"run": "true"}]), stage("b", needs=["a"], gates=[SHIP[1]]))
    project.script({"a": writes("a"), "b": writes("b")})
    project.live().expect(3)
    project.git("config", "fetch.unpackLimit", "many")
    reason = approve_and_resume(project).expect(3).json["reason"]
    assert "fetch.unpacklimit" in reason.lower() and "did not make" not in reason


@pytest.mark.parametrize("gate", [NEEDS_HELPER, f"({NEEDS_HELPER}) 2> /dev/null"], ids=["named", "silent"])
def test_the_untracked_file_that_the_result_needs_is_named(project, gate):
    project.blueprint(stage("a", gates=[{"run": gate}]))
    for name in ("draft.txt", "helper.py", "notes.txt", "zebra.txt"):
        project.write(name, "X = 1\n")
    project.script({"a": writes("app.py", "import helper\n")})
    assert reasons(project.live().passed())["untracked"].endswith(": helper.py.")


def test_untracked_files_that_nothing_needs_are_no_reason(project):
    project.write("tests/test_old.py", "def test_old(): pass\n")
    project.blueprint(stage("a", gates=["tests"]))
    project.write("tests/test_draft.py", "def test_draft(): pass\n")
    project.script({"a": writes("a")})
    assert not reasons(project.live().passed())


def test_a_test_that_is_skipped_without_an_untracked_file_needs_it(project):
    project.write(
        "test_it.py", "import pytest\ndef test_a(): pass\ndef test_b(): pytest.importorskip('extra')\n"
    )
    project.blueprint(stage("a", gates=["tests"]))
    project.write("extra.py", "")
    project.script({"a": writes("a")})
    assert "extra.py" in reasons(project.live().passed())["untracked"]
