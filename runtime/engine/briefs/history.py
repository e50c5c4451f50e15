"""The parts of a brief that say what has happened so far. Their size follows `worker_context_limit`."""

import re
from collections.abc import Sequence

from ....compiler.plan import Json
from ....compiler.text.wording import command_line, fenced
from ...ecosystems.changed_tests import test_related_paths
from ...model import stage_order
from ...model.events import GateResult
from ...model.state import Run, Task, title_of
from ..formatting import clipped, handoff_text, listing, paragraphs, section

CHARACTERS_PER_TOKEN = 4
MOST_NEIGHBOURS = 20
MOST_REPORTS = 12
# These sizes are in characters.
REPORT_SIZE = 400
SMALLEST_HANDOFF = 1000
EVIDENCE_SIZE = 16_000


def surroundings(run: Run, task: Task) -> str:
    sources = _sources(run, task)
    return paragraphs(
        _handoffs(run, task, sources),
        _neighbours(run, task),
        _recent_reports(run, already_shown=set(sources)),
        messages(run),
        _last_cycle(run),
    )


def messages(run: Run) -> str:
    said = listing(run.messages, most=len(run.messages))
    return section("Messages from the person who runs the team", clipped(said, _share_of_context(run, 4)))


def draft(run: Run, task: Task) -> str:
    kept = stage_order.draft_of(run, task)
    if not kept:
        return ""
    return section("Your earlier artifacts, which are in your checkout", listing(kept.paths))


def last_attempt(task: Task) -> str:
    if not task.failures:
        return ""
    last = task.failures[-1]
    parts = [clipped(last.detail, EVIDENCE_SIZE)]
    carried = task.attempt.carried.paths if task.attempt and task.attempt.carried else ()
    if carried:
        parts.append("That attempt's work is in your checkout. Go on from it.")
    if put_back := sorted(set(task.files).difference(carried)):
        parts.append(f"These paths were put back as they were:\n{listing(put_back)}")

    # For a task that only reads, the answer is the work that a retry continues from.
    needs_its_answer = last.category == "rejected" or not task.assignment.owns
    answer = handoff_text(task.handoff or {}) if needs_its_answer else ""
    if answer:
        parts.append(f"Your last answer:\n{fenced(clipped(answer, EVIDENCE_SIZE))}")
    if earlier := task.failures[-4:-1]:
        lines = [f"attempt {old.attempt} ({old.category}): {clipped(old.detail, 600)}" for old in earlier]
        parts.append(f"Before that:\n{listing(lines)}")
    return section(f"Why attempt {last.attempt} failed ({last.category})", *parts)


def latest_results(run: Run) -> list[GateResult]:
    """Returns the latest result of each `require` and `run` gate of the finished tasks."""
    latest: dict[tuple[str, str], GateResult] = {}
    for task in run.finished:
        for result in task.gates:
            if result.kind in ("require", "run"):
                latest[result.name, result.kind] = result
    return list(latest.values())


def measurements(results: Sequence[GateResult]) -> str:
    return section("What the gates measured", listing(map(_measurement, results)) or "No gate has run yet.")


def changed_tests(files: Sequence[str]) -> str:
    found = test_related_paths(files)
    if not found:
        return ""
    warning = "The change touches these tests or test settings. See that none was weakened to get a pass:"
    return section("Changes to tests", f"{warning}\n{listing(found)}")


def _share_of_context(run: Run, divisor: int) -> int:
    """Returns how many characters fill that fraction of an agent's context."""
    return run.settings.limits.worker_context_limit * CHARACTERS_PER_TOKEN // divisor


def _last_cycle(run: Run) -> str:
    if not run.cycle_failure:
        return ""
    why = clipped(run.cycle_failure, _share_of_context(run, 4))
    kept = "Work that landed is in your checkout, and needs no doing again."
    return section(f"Why cycle {run.cycle - 1} failed", f"{why}\n\n{kept}")


def _sources(run: Run, task: Task) -> list[Task]:
    """Returns the finished tasks that this one builds on directly."""
    sources: list[Task] = []
    for instance in stage_order.built_on(run, task.stage):
        sources += [other for other in instance.tasks if other.state == "done"]
    return sources + [run.tasks[need] for need in task.assignment.needs]


def _handoffs(run: Run, task: Task, sources: list[Task]) -> str:
    room = _share_of_context(run, 4)
    most_shown = max(room // SMALLEST_HANDOFF, 1)
    shown = sources[-most_shown:]
    parts = [_handoff(task, source, room // len(shown)) for source in shown]
    if len(shown) < len(sources):
        parts.append(f"{len(sources) - len(shown)} earlier handoffs are left out.")
    return section("What you build on", *parts)


def _handoff(task: Task, source: Task, room: int) -> str:
    handoff = _without_items(task, source.handoff or {})
    text = f"From {source.id}:\n{fenced(clipped(handoff_text(handoff), room))}"
    if source.artifacts and source.artifacts.paths:
        text += f"\nIts artifacts, in your checkout:\n{listing(source.artifacts.paths)}"
    return text


def _without_items(task: Task, handoff: Json) -> Json:
    """Leaves out the list that the stage fans out over. The task has its own item, and needs no other."""
    expression = task.stage.for_each
    if not isinstance(expression, str):
        return handoff
    hidden = set(re.findall(r"\w+", expression))
    if "lines" in hidden:
        hidden.add("stdout")
    return {key: value for key, value in handoff.items() if key not in hidden}


def _neighbours(run: Run, task: Task) -> str:
    tasks = run.stages[task.stage.id].tasks
    if len(tasks) > MOST_NEIGHBOURS:
        return section("The other tasks", f"This is one of {len(tasks)} like it. Do only yours.")
    others = listing(_neighbour(other) for other in tasks if other is not task)
    return section("The other tasks, which are not yours", clipped(others, _share_of_context(run, 8)))


def _neighbour(task: Task) -> str:
    text = f"{task.id} {clipped(title_of(task.assignment), 200)}".strip()
    owns = task.assignment.owns
    if owns and owns.reserved:
        text += f" ({', '.join(owns.reserved[:8])})"
    return text


def _recent_reports(run: Run, already_shown: set[Task]) -> str:
    entries: list[str] = []
    for task in run.finished[-MOST_REPORTS:]:
        if task.role and task not in already_shown and task.handoff:
            entries.append(f"{task.id} ({task.role}): {clipped(task.handoff['summary'], REPORT_SIZE)}")
    while sum(map(len, entries)) > _share_of_context(run, 8):
        del entries[0]
    return section("What the team has reported lately", listing(entries))


def _measurement(result: GateResult) -> str:
    word = {True: "passed", False: "is red", None: "did not run"}[result.passed]
    notes = [f"`{clipped(command_line(command), 300)}`" for command in result.commands]
    if result.flaky:
        notes.append("flaky")
    if result.known_failures:
        notes.append(f"known failures: {', '.join(result.known_failures[:10])}")
    if result.retired:
        notes.append(f"retired tests: {', '.join(result.retired[:10])}")
    if result.detail:
        notes.append(clipped(result.detail, 600))
    if not notes:
        return f"{result.name} {word}"
    return f"{result.name} {word} ({'; '.join(notes)})"
