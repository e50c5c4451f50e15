"""Migrates failures that were stored before failures had a code and items.

Such a failure has only its text, so this module recovers the code and the items from that text as the journal
is read. The patterns describe what those versions wrote. They are frozen: do not update them when a message
is reworded, and do not add one for a new kind of failure.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from ..model.events import AttemptFailed, Event, FinalChecked, GateResult
from ..model.jobs import Category, Failure, FailureItem

_Recovered = tuple[str, Iterable[FailureItem]]
"""A failure's code, and its items."""

_LIST = r":\n((?:[- ] .*\n?)+)"

# In each pattern the group is a bulleted list, or empty.
_LISTS: dict[Category, dict[str, str]] = {
    "ownership": {
        "paths_clash": r"has changed these paths meanwhile" + _LIST,
        "sealed_paths": r"\AThese paths are in a submodule.*" + _LIST,
        "critic_altered": r"the critic had altered" + _LIST,
    },
    "claim": {
        "nothing_changed": r"\AThe handoff says `done`, but no file changed()",
        "files_unchanged": r"names files that did not change" + _LIST,
        "ignored_files": r"\AGit ignores these new files.*" + _LIST,
    },
    "gate": {
        "protected_files": r"\AThe change touches protected files" + _LIST,
        "no_failing_test": r"\AThe gate .+ (?:wants a test that fails|ran the changed tests).*((?:\n- .*)*)",
    },
    "handoff": {
        "bad_worklist": r"\AThe plan cannot be used" + _LIST,
        "no_json": r"\AThe answer holds no complete JSON object()",
    },
    "timeout": {"out_of_time": r"\AIt ran out of time()"},
}
# In each pattern the group is the failure's only item.
_SINGLE_ITEMS: dict[Category, tuple[str, str]] = {
    "gate": ("require_false", r"(?s)\A`(.+?)` is false\."),
    "handoff": ("bad_worklist", r"\AThe plan (has no tasks.*)"),
    "rejected": ("rejected", r"(?s)a person said no: (.*)"),
}
_GATE_CATEGORIES: dict[str, Category] = {"critic": "critic", "approval": "rejected"}
_PATH_REASONS = {
    "outside what": "outside",
    "held by the task": "held",
    "changed by another": "changed",
    "not reserved for this task": "undeclared",
    "not granted": "not_granted",
}


def migrate_failures(event: Event) -> Event:
    """Returns the event with a code and items for each failure in it that lacks a code."""
    if isinstance(event, AttemptFailed):
        return replace(event, failure=_migrate(event.failure))
    if isinstance(event, FinalChecked):
        return replace(event, gates=tuple(map(_migrate_gate, event.gates)))
    return event


def _migrate_gate(gate: GateResult) -> GateResult:
    if gate.passed is not False:
        return gate
    category = _GATE_CATEGORIES.get(gate.kind, "gate")
    failure = _migrate(Failure(category, gate.detail, gate.code, gate.items))
    return replace(gate, code=failure.code, items=failure.items)


def _migrate(failure: Failure) -> Failure:
    if failure.code:
        return failure
    code, items = _recover(failure.category, failure.detail)
    return replace(failure, code=code, items=tuple(items))


def _recover(category: Category, text: str) -> _Recovered:
    if category == "blocked":
        return "blocked", map(FailureItem, text.split("\nQuestion: "))
    if category == "critic":
        return _recover_critic(text)
    if category == "ownership" and (match := re.search("may not change" + _LIST, text)):
        return "paths_not_allowed", _refused_paths(match[1])
    if category == "gate" and (match := re.match(r"The gate (.+) failed\.\n", text)):
        return "gate_failed", [FailureItem(match[1], "gate"), *_gate_evidence(text)]
    for code, pattern in _LISTS.get(category, {}).items():
        if match := re.search(pattern, text):
            return code, _bullets(match[1])
    if category in _SINGLE_ITEMS:
        code, pattern = _SINGLE_ITEMS[category]
        if match := re.search(pattern, text):
            return code, [FailureItem(match[1])]
    return "", ()


def _recover_critic(text: str) -> _Recovered:
    if match := re.match(r"(.+?) gave no verdict that counts: ((?s:.*))", text):
        return "no_verdict", [FailureItem(match[1], "critic"), FailureItem(match[2], "reason")]
    # The split alternates between a verdict and the text that follows it.
    _, *parts = re.split(r"The verdict is `(\w+)`\. ", text.partition("\n\nThe plan was:")[0])
    items: list[FailureItem] = []
    for verdict, explanation in zip(parts[::2], parts[1::2], strict=True):
        summary = explanation.partition("\n")[0]
        items += _bullets(explanation, verdict) or [FailureItem(summary, verdict)]
    return ("verdict_refused" if items else ""), items


def _refused_paths(listing: str) -> list[FailureItem]:
    lines = re.findall(rf"(?m)^- (.+): ({'|'.join(_PATH_REASONS)})", listing)
    return [FailureItem(path, _PATH_REASONS[reason]) for path, reason in lines]


def _gate_evidence(text: str) -> list[FailureItem]:
    tests: list[FailureItem] = []
    for kind, heading in (("failing", "\nFailing tests"), ("missing", "are now missing or skipped")):
        if match := re.search(heading + _LIST, text):
            tests += _bullets(match[1], kind)
    if tests:
        return tests
    output = re.search(r"(?s)\n(`{3,})\n(.*)\n\1", text)
    return [FailureItem(output[2], "output")] if output else []


def _bullets(listing: str, kind: str = "") -> list[FailureItem]:
    bullets = re.findall(r"(?m)^- (?!and \d+ more$)(.+(?:\n  .*)*)", listing)
    return [FailureItem(bullet.replace("\n  ", "\n"), kind) for bullet in bullets]
