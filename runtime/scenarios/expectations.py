"""Compares a finished run with what its scenario expects."""

import json
from collections.abc import Iterator
from typing import Any

from ...compiler.resolve.spec import SpecValue
from ...compiler.text.suggestions import did_you_mean
from ...compiler.values import format_path
from ..git import trees
from ..git.command import decode_path
from ..queries.summary import Summary, TaskSummary
from .scenario import Mismatch
from .scratch import ScratchRepository

_GATE_RESULTS = {True: "passed", False: "failed", None: "not run"}
_LONGEST_SHOWN = 300


def mismatches(expect: SpecValue, run: Summary, repository: ScratchRepository) -> Iterator[Mismatch]:
    if not expect["status"] and run.status != "passed":
        message = f'status: expected "passed", which is the default, got "{run.status}"'
        yield Mismatch(expect.error("expectation", message, on_key=True), "passed", run.status)
    yield from _compare_fields(expect, {"status": run.status, "verified": run.verified, "cycles": run.cycles})
    for entry in expect["tasks"]:
        yield from _compare_task(entry, run.tasks)
    gates = {gate.name: _GATE_RESULTS[gate.passed] for gate in run.gates}
    for entry in expect["gates"]:
        if entry.key in gates:
            yield from _compare(entry, entry.value, gates[entry.key])
        else:
            yield _unknown_name(entry, "gate", list(gates))
    yield from _compare_branch(expect, repository, run.branch or repository.base)


def _compare_task(entry: SpecValue, tasks: tuple[TaskSummary, ...]) -> Iterator[Mismatch]:
    # A task that ran in several cycles has one summary for each.
    cycles = [task for task in tasks if task.id == entry.key]
    if not cycles:
        yield _unknown_name(entry, "task", list(dict.fromkeys(task.id for task in tasks)))
    elif entry.is_mapping:
        failures: list[str] = []
        for task in cycles:
            failures += [failure.category for failure in task.failures]
        actual = {
            "state": cycles[-1].state,
            "role": cycles[-1].role,
            "attempts": sum(task.attempts for task in cycles),
            "failures": failures,
        }
        yield from _compare_fields(entry, actual)
    else:
        yield from _compare(entry, entry.value, cycles[-1].state)


def _compare_branch(expect: SpecValue, repository: ScratchRepository, tip: str) -> Iterator[Mismatch]:
    if changed := expect["changed"]:
        actual = sorted(map(decode_path, trees.deltas(repository.git, repository.base, tip)))
        yield from _compare(changed, sorted(changed.value), actual)
    for entry in expect["files"]:
        read = repository.git.attempt("cat-file", "blob", f"{tip}:{entry.key}")
        text = None if read.returncode else read.stdout.decode(errors="replace")
        if entry.is_mapping and text and entry["contains"].value in text:
            continue
        yield from _compare(entry, entry.value, text)


def _compare_fields(expect: SpecValue, actual: dict[str, Any]) -> Iterator[Mismatch]:
    for entry in expect:
        if entry.key in actual:
            yield from _compare(entry, entry.value, actual[entry.key])


def _compare(entry: SpecValue, expected: Any, actual: Any) -> Iterator[Mismatch]:
    if expected != actual:
        message = f"{format_path(entry.at[1:])}: expected {_short_json(expected)}, got {_short_json(actual)}"
        yield Mismatch(entry.error("expectation", message), expected, actual)


def _unknown_name(entry: SpecValue, kind: str, names: list[str]) -> Mismatch:
    message = f"the run has no {kind} `{entry.key}`{did_you_mean(entry.key, names)}"
    return Mismatch(entry.error("expectation", message, on_key=True), entry.value)


def _short_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
