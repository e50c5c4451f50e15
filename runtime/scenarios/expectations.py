"""Holds a finished run against what its scenario expects."""

import json
from collections.abc import Iterator
from typing import Any

from ...compiler.resolve.spec import SpecValue
from ...compiler.suggestions import did_you_mean
from ...compiler.values import format_path
from ..git import trees
from ..git.command import decode_path
from ..queries.summary import Summary, TaskSummary
from .scenario import Mismatch
from .scratch import Copy

_GATE_RESULTS = {True: "passed", False: "failed", None: "not run"}
_LONGEST_SHOWN = 300


def mismatches(expect: SpecValue, run: Summary, copy: Copy) -> Iterator[Mismatch]:
    if not expect["status"] and run.status != "passed":
        message = f'status: expected "passed", which is the default, got "{run.status}"'
        yield Mismatch(expect.error("expectation", message, on_key=True), "passed", run.status)
    yield from _facts(expect, {"status": run.status, "verified": run.verified, "cycles": run.cycles})
    for entry in expect["tasks"]:
        yield from _task(entry, run.tasks)
    gates = {gate.name: _GATE_RESULTS[gate.passed] for gate in run.gates}
    for entry in expect["gates"]:
        if entry.key in gates:
            yield from _compared(entry, entry.value, gates[entry.key])
        else:
            yield _unknown(entry, "gate", [*gates])
    yield from _branch(expect, copy, run.branch or copy.base)


def _task(entry: SpecValue, tasks: tuple[TaskSummary, ...]) -> Iterator[Mismatch]:
    cycles = [task for task in tasks if task.id == entry.key]
    if not cycles:
        yield _unknown(entry, "task", list(dict.fromkeys(task.id for task in tasks)))
    elif entry.is_mapping:
        facts = {
            "state": cycles[-1].state,
            "role": cycles[-1].role,
            "attempts": sum(task.attempts for task in cycles),
            "failures": [failure.category for task in cycles for failure in task.failures],
        }
        yield from _facts(entry, facts)
    else:
        yield from _compared(entry, entry.value, cycles[-1].state)


def _branch(expect: SpecValue, copy: Copy, tip: str) -> Iterator[Mismatch]:
    if changed := expect["changed"]:
        actual = sorted(map(decode_path, trees.deltas(copy.git, copy.base, tip)))
        yield from _compared(changed, sorted(changed.value), actual)
    for entry in expect["files"]:
        read = copy.git.attempt("cat-file", "blob", f"{tip}:{entry.key}")
        text = None if read.returncode else read.stdout.decode(errors="replace")
        if not (entry.is_mapping and text and entry["contains"].value in text):
            yield from _compared(entry, entry.value, text)


def _facts(expect: SpecValue, facts: dict[str, Any]) -> Iterator[Mismatch]:
    for entry in expect:
        if entry.key in facts:
            yield from _compared(entry, entry.value, facts[entry.key])


def _compared(entry: SpecValue, expected: Any, actual: Any) -> Iterator[Mismatch]:
    if expected != actual:
        message = f"{format_path(entry.at[1:])}: expected {_in_short(expected)}, got {_in_short(actual)}"
        yield Mismatch(entry.error("expectation", message), expected, actual)


def _unknown(entry: SpecValue, kind: str, names: list[str]) -> Mismatch:
    message = f"the run has no {kind} `{entry.key}`{did_you_mean(entry.key, names)}"
    return Mismatch(entry.error("expectation", message, on_key=True), entry.value)


def _in_short(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
