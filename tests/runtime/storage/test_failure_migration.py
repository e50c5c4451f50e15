"""Failures that version 0.1.0 stored get a code and items. The texts are as that version wrote them."""

import pytest

from teamwright.runtime.model.events import AttemptFailed, FinalChecked, GateResult
from teamwright.runtime.model.jobs import Failure, FailureItem
from teamwright.runtime.storage.failure_migration import migrate_failures

RED_GATE = "The gate tests failed.\nCommand: pytest\n"
STORED = [
    (
        "ownership",
        "The change touches paths that this task may not change:\n- a: outside what this task may change\n"
        "- b: held by the task x\n- c: changed by another task since this one began\n"
        "- d: not reserved for this task, and not declared in the handoff's `files`\n- e: not granted\n"
        "- and 3 more\nTasks take turns on a manifest.",
        "paths_not_allowed",
        ["outside=a", "held=b", "changed=c", "undeclared=d", "not_granted=e"],
    ),
    ("ownership", "Another task has changed these paths meanwhile:\n- a\n- and 2 more", "paths_clash", ["a"]),
    (
        "ownership",
        "These paths are in a submodule or a nested repository. Leave them as they are:\n- lib/a\n"
        "These links lead out of the repository:\n- link",
        "sealed_paths",
        ["lib/a"],
    ),
    ("ownership", "These links lead out of the repository:\n- link", "", []),
    (
        "ownership",
        "A pass does not count, because the critic had altered:\n- a\nJudge the code as it is.",
        "critic_altered",
        ["a"],
    ),
    ("claim", "The handoff says `done`, but no file changed. If none has to, say so.", "nothing_changed", []),
    ("claim", "The handoff names files that did not change:\n- a\n- b", "files_unchanged", ["a", "b"]),
    (
        "claim",
        "Git ignores these new files, so they would never reach the branch:\n- a: ignored by x, line 1",
        "ignored_files",
        ["a: ignored by x, line 1"],
    ),
    (
        "gate",
        f"{RED_GATE}Failing tests:\n- t::a\nTests that ran at the base, and are now missing or skipped:\n"
        "- t::b\nIf one really has to go, answer `blocked`.\n```\n- not a test\n```",
        "gate_failed",
        ["gate=tests", "failing=t::a", "missing=t::b"],
    ),
    (
        "gate",
        f"{RED_GATE}````\nIt exited with status 1.\n```\na.py:1 too long\n````",
        "gate_failed",
        ["gate=tests", "output=It exited with status 1.\n```\na.py:1 too long"],
    ),
    ("gate", "The change touches protected files:\n- a (the gate t)", "protected_files", ["a (the gate t)"]),
    ("gate", "The gate t wants a test that fails without the fix, in tests/**.", "no_failing_test", []),
    (
        "gate",
        "The gate t ran the changed tests without the rest of the change, and none of them failed:\n- t.py",
        "no_failing_test",
        ["t.py"],
    ),
    ("gate", "`diff.added < 5` is false.\n- diff = {}", "require_false", ["diff.added < 5"]),
    (
        "critic",
        "judge (speed): The verdict is `fail`. No.\n- Slow.\n- Leaks a\n  handle.\n\n"
        "judge (design): The verdict is `replan`. No migration.\n\nThe plan was:\n- a step",
        "verdict_refused",
        ["fail=Slow.", "fail=Leaks a\nhandle.", "replan=No migration."],
    ),
    (
        "critic",
        "judge gave no verdict that counts: It exited with status 1.",
        "no_verdict",
        ["critic=judge", "reason=It exited with status 1."],
    ),
    ("blocked", "No schema.\nQuestion: Which one?", "blocked", ["No schema.", "Which one?"]),
    ("handoff", "The plan cannot be used:\n- a needs ghost", "bad_worklist", ["a needs ghost"]),
    ("handoff", "The plan has no tasks. Give one.", "bad_worklist", ["has no tasks. Give one."]),
    ("handoff", "The answer holds no complete JSON object. It is empty.", "no_json", []),
    ("handoff", "The handoff is nested too deeply to be read.", "", []),
    ("timeout", "It ran out of time after 1 s.\nlast words", "out_of_time", []),
    ("rejected", 'Asked "Ship it?", a person said no: Too\nclever.', "rejected", ["Too\nclever."]),
    ("executor", "It exited with status 1.\nThe plan has no tasks.", "", []),
]


@pytest.mark.parametrize(("category", "detail", "code", "items"), STORED)
def test_a_stored_failure_gets_its_code_and_items(category, detail, code, items):
    failure = migrate_failures(AttemptFailed("a", Failure(category, detail))).failure
    assert (failure.category, failure.detail, failure.code) == (category, detail, code)
    assert [f"{item.kind}={item.text}" if item.kind else item.text for item in failure.items] == items


def test_a_failure_with_a_code_is_left_as_it_is():
    event = AttemptFailed("a", Failure("blocked", "No.\nQuestion: Why?", "blocked", (FailureItem("No."),)))
    assert migrate_failures(event) == event


def test_only_the_final_gates_that_failed_are_migrated():
    passed = GateResult(name="a", kind="critic", passed=True, detail="a: The verdict is `pass`. Good.")
    failed = GateResult(name="b", kind="critic", passed=False, detail="b: The verdict is `fail`. Bad.")
    first, second = migrate_failures(FinalChecked((passed, failed))).gates
    assert first == passed
    assert (second.code, second.items) == ("verdict_refused", (FailureItem("Bad.", "fail"),))
