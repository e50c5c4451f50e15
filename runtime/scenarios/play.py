"""Plays one scenario: starts the run, answers its questions, and compares the result."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from ...compiler.diagnostics import BrokenSpecs
from ...compiler.errors import UserError
from ...compiler.plan import Plan
from ...compiler.resolve.spec import Spec, SpecValue
from ..control import launch
from ..control.run_options import RunOptions, resolve_settings
from ..control.steering import decide
from ..git.repository import Repository
from ..model.settings import Settings
from ..model.state import Run
from ..model.worklists import given_worklist
from ..queries.summary import summarise, with_whole_handoffs
from ..storage.run_folders import Runs
from . import expectations, script
from .scenario import Mismatch, Scenario, ScenarioResult, script_error
from .scratch import ScratchRepository, isolated, new_repository


class _ScenarioError(Exception):
    """Ends a scenario early, with one mismatch."""

    def __init__(self, mismatch: Mismatch) -> None:
        self.mismatch = mismatch


def play_all(repository: Repository, scenarios: list[Scenario]) -> Iterator[ScenarioResult]:
    """The scenarios share a state folder, so the repository's history is mirrored once."""
    with TemporaryDirectory(prefix="teamwright-test-") as name, isolated(Path(name, "state")):
        for number, scenario in enumerate(scenarios):
            folder = Path(name, str(number))
            folder.mkdir()
            try:
                yield _play(repository, scenario, folder)
            except _ScenarioError as error:
                yield ScenarioResult(scenario.spec.name, (error.mismatch,))


def _play(repository: Repository, scenario: Scenario, folder: Path) -> ScenarioResult:
    spec = scenario.spec
    if unknown := tuple(script.unknown_stages(scenario)):
        return ScenarioResult(spec.name, unknown)
    plan = script.scripted_plan(scenario, folder / "commands")
    original = new_repository(folder / "empty") if spec["repository"].value == "empty" else repository
    with _errors_reported_at(spec.root):
        settings = _settings(spec, plan, folder)
        scratch = ScratchRepository(original, folder / "copy", plan.team.workspace, spec["files"].value or {})
        run = launch.start(scratch, plan, settings, base=scratch.base, watch=_ignore_progress)
    run, decision_errors = _give_decisions(run, spec["decisions"], scratch, folder)
    summary = with_whole_handoffs(summarise(run))
    # Only the first kind of mismatch is reported, because it usually causes the later kinds.
    found = (
        tuple(script.unscripted_calls(spec, run))
        or (*decision_errors, *expectations.mismatches(spec["expect"], summary, scratch))
        or tuple(script.stray_keys(scenario, summary))
    )
    return ScenarioResult(spec.name, found, summary)


def _settings(spec: Spec, plan: Plan, folder: Path) -> Settings:
    worklist = None
    if spec["worklist"]:
        with _errors_reported_at(spec["worklist"]):
            worklist = given_worklist(plan, _write_worklist(spec["worklist"], folder))
    options = RunOptions(
        task=spec["task"].value,
        inputs=_as_arguments(spec["inputs"]),
        autonomy=spec["autonomy"].value,
        limits=_as_arguments(spec["limits"]),
        worklist=worklist,
    )
    with _errors_reported_at(spec["inputs"]):
        settings = resolve_settings(plan, options, {})
    # A script spends nothing, and a budget that cannot be measured would be refused.
    return replace(settings, limits=replace(settings.limits, max_tokens=None, max_cost_usd=None))


def _as_arguments(mapping: SpecValue) -> list[str]:
    """Returns KEY=VALUE pairs, as `--input` and `--limit` take them."""
    pairs: list[str] = []
    for entry in mapping:
        value = entry.value if isinstance(entry.value, str) else _as_json(entry)
        pairs.append(f"{entry.key}={value}")
    return pairs


def _give_decisions(
    run: Run, decisions: SpecValue, scratch: ScratchRepository, folder: Path
) -> tuple[Run, list[Mismatch]]:
    """Gives each decision and resumes the run. Stops at the first decision that no question asks for."""
    run_folder = Runs.of(scratch.root).find(run.id)
    for decision in decisions:
        if not run.waiting_for:
            message = f"nothing asked for this decision: the run ended as `{run.status}`"
            return run, [script_error(decision, message)]
        waiting_tasks = [asked.question.task or "acceptance" for asked in run.waiting_for.values()]
        task = decision["task"].value
        if not task and len(set(waiting_tasks)) == 1:
            task = waiting_tasks[0]
        if task not in waiting_tasks:
            message = f"give this decision a `task` that waits: {', '.join(waiting_tasks)}"
            return run, [script_error(decision, message)]
        with _errors_reported_at(decision):
            decide(
                run_folder,
                approved=not decision["reject"],
                question=list(run.waiting_for)[waiting_tasks.index(task)],
                reason=decision["reject"].value or "",
                edit=_write_worklist(decision["edit"], folder) if decision["edit"] else None,
            )
            run = launch.resume(
                scratch, run_folder, RunOptions(), retry_blocked=False, watch=_ignore_progress
            )
    return run, []


def _write_worklist(worklist: SpecValue, folder: Path) -> Path:
    path = folder / "worklist.json"
    path.write_text(_as_json(worklist), encoding="utf-8")
    return path


def _as_json(entry: SpecValue) -> str:
    return json.dumps(entry.value, ensure_ascii=False)


@contextmanager
def _errors_reported_at(entry: SpecValue) -> Generator[None]:
    """Turns an error into a mismatch at the entry of the scenario that led to it."""
    try:
        yield
    except BrokenSpecs as broken:
        message = "; ".join(diagnostic.message for diagnostic in broken.diagnostics)
        raise _ScenarioError(script_error(entry, message)) from None
    except UserError as error:
        raise _ScenarioError(script_error(entry, f"the run is refused: {error.cause}")) from None


def _ignore_progress(*_: object) -> None:
    pass
