"""The parts of a brief that say what has happened so far. All are bounded by `worker_context_limit`."""

import re
from collections.abc import Iterator, Sequence

from ....compiler.plan import Json
from ....compiler.wording import command_line, fenced
from ...ecosystems.changed_tests import test_related_paths
from ...model.events import GateResult
from ...model.state import Run, StageRun, Task, title_of
from .. import stage_order
from ..formatting import clipped, handoff_text, listing, section

CHARACTERS_PER_TOKEN = 4
MOST_NEIGHBOURS, THREAD_ENTRIES = 20, 12
THREAD_ENTRY_SIZE, SMALLEST_HANDOFF, EVIDENCE_SIZE = 400, 1000, 16_000


def surroundings(run: Run, task: Task) -> str:
    sources = list(_sources(run, task))
    parts = (
        _handoffs(run, task, sources),
        _neighbours(run, task),
        _thread(run, set(sources)),
        messages(run),
        section(f"Why cycle {run.cycle - 1} failed", _cycle_failure(run)),
    )
    return "\n\n".join(filter(None, parts))


def messages(run: Run) -> str:
    said = listing(run.messages, most=len(run.messages))
    return section("Messages from the person who runs the team", clipped(said, _room(run, 4)))


def draft(run: Run, task: Task) -> str:
    kept = stage_order.draft_of(run, task)
    return section("Your earlier artifacts, which are in your checkout", listing(kept.paths if kept else ()))


def last_attempt(task: Task) -> str:
    if not task.failures:
        return ""
    *earlier, last = task.failures
    carried = task.attempt.carried.paths if task.attempt and task.attempt.carried else ()
    put_back = sorted(set(task.files).difference(carried))
    history = (f"attempt {it.attempt} ({it.category}): {clipped(it.detail, 600)}" for it in earlier[-3:])
    # For a task that only reads, the answer is the work that a retry goes on from.
    recalled = last.category == "rejected" or not task.assignment.owns
    answer = clipped(handoff_text(task.handoff), EVIDENCE_SIZE) if recalled and task.handoff else ""
    return section(
        f"Why attempt {last.attempt} failed ({last.category})",
        clipped(last.detail, EVIDENCE_SIZE),
        "That attempt's work is in your checkout. Go on from it." if carried else "",
        f"These paths were put back as they were:\n{listing(put_back)}" if put_back else "",
        answer and f"Your last answer:\n{fenced(answer)}",
        f"Before that:\n{listing(history)}" if earlier else "",
    )


def latest_results(run: Run) -> list[GateResult]:
    latest = {(gate.name, gate.kind): gate for task in run.finished for gate in task.gates}
    return [gate for gate in latest.values() if gate.kind in ("require", "run")]


def measurements(results: Sequence[GateResult]) -> str:
    return section("What the gates measured", listing(map(_measurement, results)) or "No gate has run yet.")


def changed_tests(files: Sequence[str]) -> str:
    found = test_related_paths(files)
    warning = "The change touches these tests or test settings. See that none was weakened to get a pass:"
    return section("Changes to tests", f"{warning}\n{listing(found)}" if found else "")


def _room(run: Run, share: int) -> int:
    return run.settings.limits.worker_context_limit * CHARACTERS_PER_TOKEN // share


def _cycle_failure(run: Run) -> str:
    kept = "Work that landed is in your checkout, and needs no doing again."
    return run.cycle_failure and f"{clipped(run.cycle_failure, _room(run, 4))}\n\n{kept}"


def _sources(run: Run, task: Task) -> Iterator[Task]:
    for instance in stage_order.built_on(run, task.stage):
        yield from (other for other in instance.tasks if other.state == "done")
    yield from map(run.tasks.__getitem__, task.assignment.needs)


def _handoffs(run: Run, task: Task, sources: list[Task]) -> str:
    room = _room(run, 4)
    latest = sources[-max(room // SMALLEST_HANDOFF, 1) :]
    left_out = len(sources) - len(latest)
    return section(
        "What you build on",
        *(_handoff(task, source, room // len(latest)) for source in latest),
        f"{left_out} earlier handoffs are left out." if left_out else "",
    )


def _handoff(task: Task, source: Task, room: int) -> str:
    text = fenced(clipped(handoff_text(_without_items(task, source.handoff or {})), room))
    artifacts = listing(source.artifacts.paths) if source.artifacts else ""
    return f"From {source.id}:\n{text}" + (artifacts and f"\nIts artifacts, in your checkout:\n{artifacts}")


def _without_items(task: Task, handoff: Json) -> Json:
    """A task has its own item already. Everyone else's would only be noise."""
    source = task.stage.for_each
    fanned_out = set(re.findall(r"\w+", source)) if isinstance(source, str) else set[str]()
    fanned_out |= {"stdout"} if "lines" in fanned_out else set[str]()
    return {key: value for key, value in handoff.items() if key not in fanned_out}


def _neighbours(run: Run, task: Task) -> str:
    instance: StageRun = run.stages[task.stage.id]
    if len(instance.tasks) > MOST_NEIGHBOURS:
        return section("The other tasks", f"This is one of {len(instance.tasks)} like it. Do only yours.")
    others = (_neighbour(other) for other in instance.tasks if other is not task)
    return section("The other tasks, which are not yours", clipped(listing(others), _room(run, 8)))


def _neighbour(task: Task) -> str:
    owns = task.assignment.owns
    paths = f" ({', '.join(owns.reserved[:8])})" if owns and owns.reserved else ""
    return f"{task.id} {clipped(title_of(task.assignment), 200)}".strip() + paths


def _thread(run: Run, told: set[Task]) -> str:
    recent = (task for task in run.finished[-THREAD_ENTRIES:] if task.role and task not in told)
    entries = [
        f"{task.id} ({task.role}): {clipped(task.handoff['summary'], THREAD_ENTRY_SIZE)}"
        for task in recent
        if task.handoff
    ]
    while sum(map(len, entries)) > _room(run, 8):
        del entries[0]
    return section("What the team has reported lately", listing(entries))


def _measurement(result: GateResult) -> str:
    word = {True: "passed", False: "is red", None: "did not run"}[result.passed]
    notes = [
        *(f"`{clipped(command_line(command), 300)}`" for command in result.commands),
        *(["flaky"] if result.flaky else []),
        *([f"known failures: {', '.join(result.known_failures[:10])}"] if result.known_failures else []),
        *([f"retired tests: {', '.join(result.retired[:10])}"] if result.retired else []),
        *([clipped(result.detail, 600)] if result.detail else []),
    ]
    return f"{result.name} {word}" + (f" ({'; '.join(notes)})" if notes else "")
