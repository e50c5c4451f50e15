"""Draws the preview of a run as a page of text."""

from ...compiler.plan import EVERYTHING, GATE_CLASSES
from .formatting import base_of, count, duration, first_line, short_list
from .messages import problem_page
from .page import BLANK, Heading, Line, Page, Quote, Shell, Span, Table, Text, facts, joined, section
from .preview_data import GateOutline, Preview, StageOutline

_AUTONOMY = {
    "approve": "any plan needs your approval",
    "notify": "reports each step and asks nothing",
    "autonomous": "autonomous",
}


def preview_page(preview: Preview) -> Page:
    stages = {stage.id: stage for stage in preview.stages}
    yield Line([Span(f"Preview of {preview.blueprint}", "strong"), Span(" · nothing has run", "faint")])
    if preview.description:
        yield Line(preview.description.strip())
    yield BLANK
    yield _settings_table(preview)
    for number, wave in enumerate(preview.waves, 1):
        yield Heading([f"Wave {number}", Span(" · side by side" if len(wave) > 1 else "", "faint")])
        for id in wave:
            yield from _stage(stages[id])
    yield from _final_checks(preview)
    for brief in preview.briefs:
        yield Heading([f"Brief for {brief.stage}", Span(f" · {brief.role}", "faint")])
        yield Quote(brief.text)
    yield from section("A live run would be refused", _problems(preview))
    if preview.command:
        yield Heading("Then, to go live" if preview.problems else "To go live")
        yield Shell(preview.command)


def _settings_table(preview: Preview) -> Table:
    workers = "workers sized to the plan" if preview.workers == "auto" else count(preview.workers, "worker")
    given = [task["id"] for task in preview.worklist["tasks"]] if preview.worklist else []
    return facts(
        ("Task", first_line(preview.task) or Span("none given", "faint")),
        ("Inputs", joined(f"{name} = {value}" for name, value in preview.inputs.items())),
        ("Worklist", short_list(given)),
        ("Team", joined([preview.team, workers, _AUTONOMY[preview.autonomy]])),
        ("Members", short_list(preview.members, None)),
        ("Base", base_of(preview.base)),
        (
            "Withheld",
            f"{short_list(preview.base.withheld)} (may hold secrets)" if preview.base.withheld else "",
        ),
        *_dispatch(preview),
        ("Setup", Span(preview.setup, "code") if preview.setup else ""),
        ("Sandbox", _sandbox(preview)),
        ("Agent calls", _calls(preview)),
        ("Each call", _call_limits(preview)),
        ("Budget", _budget(preview)),
    )


def _sandbox(preview: Preview) -> Text:
    """Returns nothing for the default sandbox."""
    if not preview.sandbox:
        return Span("off", "warning")
    opened = {"also reads": preview.readable, "also writes": preview.writable}
    return joined(f"{verb} {short_list(paths, None)}" for verb, paths in opened.items() if paths)


def _dispatch(preview: Preview) -> list[tuple[str, Text]]:
    if not (runtime := preview.runtime):
        return []
    extra = {"untracked": "your untracked files", "copy": "the files in workspace.copy"}
    sent = ["the base with its history", *(extra[kind] for kind in runtime.send), "briefs, changes and logs"]
    why = Span(" (no job sees these, unless the runtime's `send` asks)", "faint")
    return [
        ("Dispatch", joined([runtime.name, f"the queue {runtime.task_queue} at {runtime.address}"])),
        ("Sent", f"to {runtime.git_remote}: {'; '.join(sent)}"),
        ("Stays here", [short_list(preview.stays_here), why] if preview.stays_here else ""),
    ]


def _calls(preview: Preview) -> Text:
    bounds = preview.bounds
    least, most = bounds.min_agent_calls, bounds.max_agent_calls
    if bounds.open_ended:
        parts = [f"{calls:,} for each item of {stage}" for stage, calls in bounds.max_per_item.items()]
        if bounds.max_besides_items:
            parts.append(f"{bounds.max_besides_items:,} more")
        return "at most " + ", plus ".join(parts)
    return f"{most:,}" if least == most else f"at least {least:,}, at most {most:,}"


def _call_limits(preview: Preview) -> Text:
    bounds = preview.bounds
    if not bounds.max_turns_per_call:
        return ""
    return f"at most {count(bounds.max_turns_per_call, 'turn')} and {duration(bounds.max_seconds_per_call)}"


def _budget(preview: Preview) -> Text:
    limits = preview.limits
    budgets: list[str] = []
    if preview.back_to or any(stage.back_to for stage in preview.stages):
        budgets.append(count(limits.max_cycles, "cycle"))
    if limits.max_agent_calls is not None:
        budgets.append(count(limits.max_agent_calls, "agent call"))
    if limits.max_tokens is not None:
        budgets.append(count(limits.max_tokens, "token"))
    if limits.max_cost_usd is not None:
        budgets.append(f"${limits.max_cost_usd:,.2f}")
    if limits.max_duration is not None:
        budgets.append(duration(limits.max_duration))
    return joined(budgets)


def _stage(stage: StageOutline) -> Page:
    yield Line([Span(stage.id, "strong"), "  ", _role_or_command(stage)], 2)
    if stage.description:
        yield Line(Span(stage.description.strip(), "faint"), 4)
    yield facts(
        ("after", short_list(stage.needs)),
        ("only when", stage.when or ""),
        ("for each", f"item of {stage.for_each}" if stage.for_each else ""),
        ("first", f"a plan that {stage.plan_first} accepts" if stage.plan_first else ""),
        ("owns", _ownership(stage)),
        ("keeps", short_list(stage.artifacts)),
        ("retires", short_list(stage.retires, None)),
        *_gates(stage.gate_details),
        ("on failure", _on_failure(stage)),
        indent=4,
    )


def _role_or_command(stage: StageOutline) -> Text:
    if stage.run:
        return Span(f"$ {stage.run}", "code")
    where = ""
    if stage.executor:
        where = f" on {stage.executor}"
        if stage.model:
            where += f" ({stage.model})"
    return [stage.role or "", Span(where, "faint")]


def _ownership(stage: StageOutline) -> str:
    if not stage.owns:
        return "nothing: its changes are thrown away" if stage.run else "nothing: it only reads"
    paths = "any path" if stage.owns == EVERYTHING else short_list(stage.owns, None)
    if stage.role_owns not in (EVERYTHING, stage.owns):
        paths += f", within {short_list(stage.role_owns, None)}"
    if stage.for_each and stage.for_each.endswith(".tasks"):
        return "what the plan gives each task" + ("" if paths == "any path" else f", within {paths}")
    return paths


def _on_failure(stage: StageOutline) -> str:
    steps: list[str] = []
    if stage.once:
        steps.append("never repeated")
    # A critic's retries are not shown: they apply only if it gives no answer, and never to its verdict.
    elif stage.retries and not stage.gives_verdict:
        steps.append(count(stage.retries, "retry", "retries"))
    if stage.max_stuck:
        steps.append(f"up to {count(stage.max_stuck, 'task')} may stay stuck")
    steps.append(_going_back(stage.back_to))
    return ", then ".join(steps)


def _going_back(back_to: tuple[str, ...]) -> str:
    return f"back to {short_list(back_to)}" if back_to else "the run fails"


def _gates(gates: tuple[GateOutline, ...]) -> list[tuple[str, Text]]:
    return [("gate", _gate(gate)) for gate in gates]


def _gate(gate: GateOutline) -> Text:
    if not gate.checks:
        return [
            f"{gate.name}: ",
            Span("no command found here; unless one appears, it does not run", "warning"),
        ]
    name = "" if gate.name in gate.checks else f"{gate.name}: "
    checks = joined((Span(check, "code") for check in gate.checks), " and ")
    notes = [Span(f"; {note}", "faint") for note in gate.notes]
    return [name, GATE_CLASSES[gate.kind].PREVIEW_PREFIX, checks, notes]


def _final_checks(preview: Preview) -> Page:
    yield Heading("Final tree")
    if preview.gates:
        yield facts(*_gates(preview.gates), ("on failure", _going_back(preview.back_to)), indent=4)
    if not any(gate.kind == "run" for gate in preview.gates):
        yield Line(Span("No gate runs a command, so the run can pass but cannot be verified.", "warning"), 4)


def _problems(preview: Preview) -> Page:
    for problem in preview.problems:
        yield from problem_page(problem.cause, problem.remedy)
