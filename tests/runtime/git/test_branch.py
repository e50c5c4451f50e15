"""Merging changes, and the branch in the user's repository."""

from scratch_repository import BRANCH, pick

from teamwright.runtime.model.jobs import Landing, Pick


def test_the_same_merge_gives_the_same_commits(start):
    run = start()
    changes = [run.agent(f"echo {name} > {name}").change for name in "ab"]
    first = run.merge(*changes)
    assert len(first.commits) == 2 and first == run.merge(*changes)
    assert run.store.git.line("rev-parse", f"{first.commits[1].id}^{{tree}}") == first.commits[1].tree


def test_a_pick_takes_only_its_paths(start):
    run = start()
    change = run.agent("echo a > a; echo b > b; rm README.md").change
    landings = [Landing(Pick(change.commit, ()), "None"), Landing(Pick(change.commit, ("b",)), "Some")]
    none, some = run.store.apply_picks(run.tip.id, landings, 1)
    assert none.tree == run.tip.tree and run.store.top_level_names(some.id) == ["README.md", "b"]
    patch = run.store.patch(*run.store.isolate_pick(Pick(change.commit, ("b",))))
    assert patch.startswith("diff --git a/b b/b") and "README" not in patch
    assert "-A project." in run.store.patch(*run.store.isolate_pick(pick(change)))


def test_the_branch_has_uncommitted_work_then_each_task_and_no_untouched_untracked_file(user, start):
    user.sh("git config user.name Ada; git config user.email ada@example.com")
    user.write({"README.md": "edited\n", "notes": "mine", "draft": "begun"})
    run = start()
    run.land("echo a > a", "echo more >> draft")
    assert run.publish().commit == user.sh(f"git rev-parse {BRANCH}").strip()
    assert user.on_branch() == {"README.md", "a", "draft"}
    log = user.sh(f"git log --format='%an %at %s' HEAD..{BRANCH}").splitlines()
    assert log[:2] == ["Ada 1700000000 Change draft", "Ada 1700000000 Change a"] and len(log) == 3


def test_publishing_again_after_a_crash_adds_nothing_twice(user, start):
    run = start()
    run.land("echo a > a")
    assert run.publish() == run.publish()
    run.land("echo b > b")
    (user.root / f".git/refs/heads/{BRANCH}.lock").touch()
    assert run.publish().commit and len(user.sh(f"git rev-list HEAD..{BRANCH}").split()) == 2


def test_a_branch_that_the_user_has_checked_out_is_left_alone(user, start):
    run = start()
    run.land("echo a > a")
    first = run.publish().commit
    user.sh(f"git worktree add -q ../look {BRANCH}")
    run.land("echo b > b")
    assert "checked out" in run.publish().problem and user.sh(f"git rev-parse {BRANCH}").strip() == first
    user.sh("git worktree remove ../look")
    assert run.publish().commit and user.on_branch() == {"a", "b"}


def test_the_users_commit_on_the_branch_is_never_overwritten(user, start):
    run = start()
    run.land("echo a > a")
    run.publish()
    user.sh(f"git switch -q {BRANCH}; touch mine; git add mine; git commit -qm Mine; git switch -q main")
    run.land("echo b > b")
    assert "git branch -m" in run.publish().problem and user.on_branch() == {"a", "mine"}
    user.sh(f"git branch -m {BRANCH} kept")
    assert run.publish().commit and user.on_branch() == {"a", "b"}
