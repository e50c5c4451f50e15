"""The report that closes a run, and the full one with the evidence of its tasks."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...runtime.model.state import Run
from ...runtime.queries.summary import Summary, TaskSummary, summarise
from .evidence import caveats, final_gates, item_gaps, verification
from .formatting import count, duration, excerpt, first_line, mark, marked, spending
from .page import BLANK, Heading, Line, Page, Quote, Span, Table, Text, facts, joined, section
from .questions import question_page, texts_of
from .task_details import task_sections

_MOST_STUCK = 10


def closing_page(run: Run) -> Page:
    summary = summarise(run)
    yield from _overview(run, summary, lines=12, names=6)
    stuck = [task for task in current_tasks(run, summary) if task.state == "stuck"]
    yield from section("Stuck", (block for task in stuck[:_MOST_STUCK] for block in _stuck(task)))
    if len(stuck) > _MOST_STUCK:
        yield Line(f"and {len(stuck) - _MOST_STUCK:,} more, in `orchestrate report {run.id}`", 2)
    yield from _questions(run)


def full_page(run: Run) -> Page:
    summary = summarise(run)
    yield from _overview(run, summary, lines=60, names=None)
    if summary.task.strip() != first_line(summary.task):
        yield from section("The task in full", [Quote(summary.task)])
    yield from section("Messages from the operator", map(Quote, run.messages))
    yield from section("Decisions", [Table(_decisions(run))])
    yield from task_sections(run, summary, current_tasks(run, summary))
    yield from _questions(run)


def current_tasks(run: Run, summary: Summary) -> list[TaskSummary]:
    """Those that no later cycle has replaced."""
    current = (task for task in summary.tasks if task.cycle >= run.stages[task.stage].cycle)
    return list({task.id: task for task in current}.values())


def why_it_stopped(summary: Summary) -> str:
    decided = summary.status == "waiting" and not summary.waiting_for
    return "Your decision is recorded, and the run goes on when it is resumed." if decided else summary.reason


def _overview(run: Run, summary: Summary, *, lines: int, names: int | None) -> Page:
    yield Heading(_verdict(run, summary))
    yield from map(Line, excerpt(why_it_stopped(summary), lines).splitlines())
    yield BLANK
    yield facts(
        ("Task", first_line(summary.task)),
        ("Run", summary.run),
        ("Branch", _branch(run)),
        ("Verified", verification(summary, item_gaps(run))),
        ("Usage", spending(summary.agent_calls, summary.usage)),
    )
    yield from section("Tasks", [_by_role(summary.tasks)])
    yield from final_gates(run, summary, lines=lines)
    yield from section("Worth knowing", [caveats(summary, names)])


def _verdict(run: Run, summary: Summary) -> Text:
    verdict = summary.status.capitalize()
    if summary.status == "passed":
        verdict += " and verified" if summary.verified else ", but not verified"
    stuck = sum(stage.stuck for stage in run.stages.values())
    return joined(
        [
            marked(summary.status, verdict),
            Span(f"{count(stuck, 'task')} stuck", "bad") if stuck else "",
            summary.blueprint,
            count(summary.cycles, "cycle") if summary.cycles > 1 else "",
            duration(summary.elapsed),
        ]
    )


def _branch(run: Run) -> Text:
    if not run.branch:
        return "none: the landed work is not on a branch yet" if run.landed else "none: nothing landed"
    return joined([Span(run.branch, "code"), count(len(run.changes.files), "file") + " changed"])


def _by_role(tasks: Sequence[TaskSummary]) -> Table:
    groups: defaultdict[str, list[TaskSummary]] = defaultdict(list)
    for task in tasks:
        groups[task.role or "(commands)"].append(task)
    rows = [_role_row(role, group) for role, group in groups.items()]
    return Table(rows, ["role", "done", "failed", "other", "failed attempts"])


def _role_row(role: str, tasks: Sequence[TaskSummary]) -> list[Text]:
    states = Counter(task.state.replace("_", " ") for task in tasks)
    done, stuck = states.pop("done", 0), states.pop("stuck", 0)
    setbacks = Counter(failure.category for task in tasks for failure in task.failures)
    return [
        role,
        Span(f"{done:,}", "good" if done else "faint"),
        Span(f"{stuck:,}", "bad" if stuck else "faint"),
        ", ".join(f"{number:,} {state}" for state, number in states.items()),
        ", ".join(f"{number:,} {category}" for category, number in setbacks.items()),
    ]


def _stuck(task: TaskSummary) -> Page:
    last = task.failures[-1] if task.failures else None
    how = [
        task.role or "",
        count(task.attempts, "attempt") if task.attempts else "",
        last.category if last else "",
    ]
    yield Line([mark("stuck"), " ", joined([Span(task.id, "strong"), *how])], 2)
    detail = excerpt(last.detail, 12) if last else ""
    questions = texts_of((task.handoff or {}).get("questions"))
    yield from [Quote(detail, 4)] if detail else []
    yield facts(*(("asks", it) for it in questions if it not in detail), indent=4)


def _decisions(run: Run) -> list[list[Text]]:
    decided = ((it.question, it.decision) for it in run.asked_questions.values() if it.decision)
    return [
        [
            marked("passed", "edited" if it.edited else "approved")
            if it.approved
            else marked("failed", "rejected"),
            question.text,
            it.reason,
        ]
        for question, it in decided
    ]


def _questions(run: Run) -> Page:
    for asked in run.waiting_for.values():
        yield from question_page(asked.question)
