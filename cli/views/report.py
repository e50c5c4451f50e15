"""The short report that closes a run, and the full one of `orchestrate report`."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...runtime.model.state import Run
from ...runtime.queries.summary import Summary, TaskSummary, summarise
from .evidence import caveats, final_gates, item_gaps, verification
from .formatting import count, duration, excerpt, first_line, mark, marked, spending
from .page import BLANK, Heading, Line, Page, Quote, Span, Table, Text, facts, joined, section
from .questions import question_page, texts_of
from .task_details import task_sections

_MAX_STUCK_SHOWN = 10


def closing_page(run: Run) -> Page:
    summary = summarise(run)
    yield from _overview(run, summary, lines=12, names=6)
    stuck = [task for task in current_tasks(run, summary) if task.state == "stuck"]
    if stuck:
        yield Heading("Stuck")
    for task in stuck[:_MAX_STUCK_SHOWN]:
        yield from _stuck_task(task)
    if len(stuck) > _MAX_STUCK_SHOWN:
        yield Line(f"and {len(stuck) - _MAX_STUCK_SHOWN:,} more, in `orchestrate report {run.id}`", 2)
    yield from _open_questions(run)


def full_page(run: Run) -> Page:
    summary = summarise(run)
    yield from _overview(run, summary, lines=60, names=None)
    if summary.task.strip() != first_line(summary.task):
        yield from section("The task in full", [Quote(summary.task)])
    yield from section("Messages from the operator", map(Quote, run.messages))
    yield from section("Decisions", [Table(_decision_rows(run))])
    yield from task_sections(run, summary, current_tasks(run, summary))
    yield from _open_questions(run)


def current_tasks(run: Run, summary: Summary) -> list[TaskSummary]:
    """Returns the tasks that no later cycle has replaced."""
    latest: dict[str, TaskSummary] = {}
    for task in summary.tasks:
        if task.cycle >= run.stages[task.stage].cycle:
            latest[task.id] = task
    return list(latest.values())


def why_it_stopped(summary: Summary) -> str:
    if summary.status == "waiting" and not summary.waiting_for:
        return "Your decision is recorded, and the run goes on when it is resumed."
    return summary.reason


def _overview(run: Run, summary: Summary, *, lines: int, names: int | None) -> Page:
    """`lines` limits each excerpt of output, and `names` each list of caveats."""
    yield Heading(_headline(run, summary))
    yield from map(Line, excerpt(why_it_stopped(summary), lines).splitlines())
    yield BLANK
    yield facts(
        ("Task", first_line(summary.task)),
        ("Run", summary.run),
        ("Branch", _branch_text(run)),
        ("Verified", verification(summary, item_gaps(run))),
        ("Usage", spending(summary.agent_calls, summary.usage)),
    )
    yield from section("Tasks", [_role_table(summary.tasks)])
    yield from final_gates(run, summary, lines=lines)
    yield from section("Worth knowing", [caveats(summary, names)])


def _headline(run: Run, summary: Summary) -> Text:
    verdict = summary.status.capitalize()
    if summary.status == "passed":
        verdict += " and verified" if summary.verified else ", but not verified"
    parts: list[Text] = [marked(summary.status, verdict)]
    stuck = sum(stage.stuck for stage in run.stages.values())
    if stuck:
        parts.append(Span(f"{count(stuck, 'task')} stuck", "bad"))
    parts.append(summary.blueprint)
    if summary.cycles > 1:
        parts.append(count(summary.cycles, "cycle"))
    parts.append(duration(summary.elapsed))
    return joined(parts)


def _branch_text(run: Run) -> Text:
    if not run.branch:
        return "none: the landed work is not on a branch yet" if run.landed else "none: nothing landed"
    return joined([Span(run.branch, "code"), count(len(run.changes.files), "file") + " changed"])


def _role_table(tasks: Sequence[TaskSummary]) -> Table:
    groups: defaultdict[str, list[TaskSummary]] = defaultdict(list)
    for task in tasks:
        groups[task.role or "(commands)"].append(task)
    rows = [_role_row(role, group) for role, group in groups.items()]
    return Table(rows, ["role", "done", "failed", "other", "failed attempts"])


def _role_row(role: str, tasks: Sequence[TaskSummary]) -> list[Text]:
    states = Counter(task.state.replace("_", " ") for task in tasks)
    done, stuck = states.pop("done", 0), states.pop("stuck", 0)
    failed_attempts = Counter[str]()
    for task in tasks:
        failed_attempts.update(failure.category for failure in task.failures)
    return [
        role,
        Span(f"{done:,}", "good" if done else "faint"),
        Span(f"{stuck:,}", "bad" if stuck else "faint"),
        ", ".join(f"{number:,} {state}" for state, number in states.items()),
        ", ".join(f"{number:,} {category}" for category, number in failed_attempts.items()),
    ]


def _stuck_task(task: TaskSummary) -> Page:
    parts: list[Text] = [Span(task.id, "strong"), task.role or ""]
    if task.attempts:
        parts.append(count(task.attempts, "attempt"))
    detail = ""
    if task.failures:
        parts.append(task.failures[-1].category)
        detail = excerpt(task.failures[-1].detail, 12)
    yield Line([mark("stuck"), " ", joined(parts)], 2)
    if detail:
        yield Quote(detail, 4)
    questions = texts_of((task.handoff or {}).get("questions"))
    rows = [("asks", question) for question in questions if question not in detail]
    yield facts(*rows, indent=4)


def _decision_rows(run: Run) -> list[list[Text]]:
    rows: list[list[Text]] = []
    for asked in run.asked_questions.values():
        decision = asked.decision
        if not decision:
            continue
        if decision.approved:
            verdict = marked("passed", "edited" if decision.edited else "approved")
        else:
            verdict = marked("failed", "rejected")
        rows.append([verdict, asked.question.text, decision.reason])
    return rows


def _open_questions(run: Run) -> Page:
    for asked in run.waiting_for.values():
        yield from question_page(asked.question)
