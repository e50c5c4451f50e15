"""The parts of a brief that say what has happened so far. Their size follows `worker_context_limit`."""

import re
from collections.abc import Sequence

from ....compiler.plan import Json
from ....compiler.text.wording import fenced
from ...ecosystems.changed_tests import test_related_paths
from ...model import stage_order
from ...model.state import Run, Task, title_of
from ..formatting import clipped, handoff_text, listing, paragraphs, section

CHARACTERS_PER_TOKEN = 4
MOST_NEIGHBOURS = 20
MOST_REPORTS = 12
# These sizes are in characters.
REPORT_SIZE = 400
SMALLEST_HANDOFF = 1000
EVIDENCE_SIZE = 16_000


def background(run: Run, task: Task) -> str:
    """Returns what the tasks of a stage are mostly told alike."""
    return paragraphs(messages(run), _handoffs(run, task, _sources(run, task)), last_cycle(run, task))


def surroundings(run: Run, task: Task) -> str:
    return paragraphs(_neighbours(run, task), _recent_reports(run, already_shown=set(_sources(run, task))))


def last_cycle(run: Run, task: Task) -> str:
    """The evidence was written when that cycle ended, so this adds what has happened since."""
    if not run.cycle_failure:
        return ""
    parts = [
        "This is how things stood when that cycle ended:",
        fenced(clipped(run.cycle_failure, _share_of_context(run, 4))),
    ]
    where = "in your checkout" if task.stage.checkout else "on the team's branch"
    if earlier := run.landed[: run.landings_at_cycle_start]:
        parts.append(f"These tasks had landed by then, and their work is {where}:\n{_task_list(earlier)}")
        parts.append("The edits of the tasks that had not finished were discarded.")
    else:
        parts.append("Nothing had landed by then, so all edits of the earlier cycles were discarded.")
    # A checkout lacks what landed after its attempt began.
    in_checkout = task.attempt.landings_at_start if task.attempt else len(run.landed)
    if since := run.landed[run.landings_at_cycle_start : in_checkout]:
        parts.append(f"These tasks have landed since then, and their work is {where}:\n{_task_list(since)}")
    return section(f"Why cycle {run.cycle - 1} failed", *parts)


def messages(run: Run) -> str:
    said = listing(run.messages, most=len(run.messages))
    return section("Messages from the person who runs the team", clipped(said, _share_of_context(run, 4)))


def draft(run: Run, task: Task) -> str:
    kept = stage_order.draft_of(run, task)
    if not kept:
        return ""
    return section("Your earlier artifacts, which are in your checkout", listing(kept.paths))


def last_attempt(task: Task) -> str:
    carried = task.attempt.carried.paths if task.attempt and task.attempt.carried else ()
    if not task.failures:
        title = "Your earlier work, which was interrupted and is in your checkout. Go on from it"
        return section(title, listing(carried))
    last = task.failures[-1]
    parts = [clipped(last.detail, EVIDENCE_SIZE)]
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


def old_code(commit: str) -> str:
    if not commit:  # A preview has no commits.
        return ""
    return section(
        "The code before the change",
        f"Your checkout has the change. To read a file as it was, run `git show {commit}:PATH`.",
    )


def changed_tests(files: Sequence[str]) -> str:
    found = test_related_paths(files)
    if not found:
        return ""
    warning = "The change touches these tests or test settings. See that none was weakened to get a pass:"
    return section("Changes to tests", f"{warning}\n{listing(found)}")


def _share_of_context(run: Run, divisor: int) -> int:
    """Returns how many characters fill that fraction of an agent's context."""
    return run.settings.limits.worker_context_limit * CHARACTERS_PER_TOKEN // divisor


def _task_list(tasks: Sequence[Task]) -> str:
    return listing(_label(task) for task in tasks)


def _label(task: Task) -> str:
    return f"{task.id} {clipped(title_of(task.assignment), 200)}".strip()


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
    text = _label(task)
    owns = task.assignment.owns
    if owns and owns.reserved:
        text += f" ({', '.join(owns.reserved[:8])})"
    return text


def _recent_reports(run: Run, already_shown: set[Task]) -> str:
    entries: list[str] = []
    for task in run.finished[-MOST_REPORTS:]:
        if task.role and task not in already_shown and task.handoff:
            author = task.role if task.cycle == run.cycle else f"{task.role}, cycle {task.cycle}"
            entries.append(f"{task.id} ({author}): {clipped(task.handoff['summary'], REPORT_SIZE)}")
    while sum(map(len, entries)) > _share_of_context(run, 8):
        del entries[0]
    return section("What the team has reported lately", listing(entries))
