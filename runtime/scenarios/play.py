"""Plays one scenario: starts the run, answers its questions, and compares the end."""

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
from .scratch import Copy, isolated, new_repository


class _Misfit(Exception):
    def __init__(self, mismatch: Mismatch) -> None:
        self.mismatch = mismatch


def play_all(repository: Repository, scenarios: list[Scenario]) -> Iterator[ScenarioResult]:
    """They share a state folder, so the repository's history is mirrored once."""
    with TemporaryDirectory(prefix="teamwright-test-") as name, isolated(Path(name, "state")):
        for number, scenario in enumerate(scenarios):
            folder = Path(name, str(number))
            folder.mkdir()
            try:
                yield _play(repository, scenario, folder)
            except _Misfit as stop:
                yield ScenarioResult(scenario.spec.name, (stop.mismatch,))


def _play(repository: Repository, scenario: Scenario, folder: Path) -> ScenarioResult:
    spec = scenario.spec
    if unknown := tuple(script.unknown_stages(scenario)):
        return ScenarioResult(spec.name, unknown)
    plan = script.scripted(scenario, folder / "commands")
    original = new_repository(folder / "empty") if spec["repository"].value == "empty" else repository
    with _blaming(spec.root):
        settings = _settings(spec, plan, folder)
        copy = Copy(original, folder / "copy", plan.team.workspace, spec["files"].value or {})
        run = launch.start(copy, plan, settings, base=copy.base, watch=_unwatched)
    run, unasked = _answered(run, spec["decisions"], copy, folder)
    summary = with_whole_handoffs(summarise(run))
    # The first kind of fault that is found would only make noise of the later kinds.
    found = (
        tuple(script.unscripted_calls(spec, run))
        or (*unasked, *expectations.mismatches(spec["expect"], summary, copy))
        or tuple(script.stray_keys(scenario, summary))
    )
    return ScenarioResult(spec.name, found, summary)


def _settings(spec: Spec, plan: Plan, folder: Path) -> Settings:
    with _blaming(spec["worklist"]):
        worklist = given_worklist(plan, _saved(spec["worklist"], folder)) if spec["worklist"] else None
    choices = RunOptions(
        task=spec["task"].value,
        inputs=_pairs(spec["inputs"]),
        autonomy=spec["autonomy"].value,
        limits=_pairs(spec["limits"]),
        worklist=worklist,
    )
    with _blaming(spec["inputs"]):
        settings = resolve_settings(plan, choices, {})
    # A script spends nothing, and a budget that cannot be measured would be refused.
    return replace(settings, limits=replace(settings.limits, max_tokens=None, max_cost_usd=None))


def _pairs(mapping: SpecValue) -> list[str]:
    """As they would stand on a command line."""
    return [f"{it.key}={it.value if isinstance(it.value, str) else _as_json(it)}" for it in mapping]


def _answered(run: Run, decisions: SpecValue, copy: Copy, folder: Path) -> tuple[Run, list[Mismatch]]:
    """The run once each decision is given, or as far as the first that no question calls for."""
    held = Runs.of(copy.root).find(run.id)
    for decision in decisions:
        if not run.waiting_for:
            return run, [
                script_error(decision, f"nothing asked for this decision: the run ended as `{run.status}`")
            ]
        asked = [asked.question.task or "acceptance" for asked in run.waiting_for.values()]
        task = decision["task"].value or (asked[0] if len(set(asked)) == 1 else None)
        if task not in asked:
            return run, [
                script_error(decision, f"give this decision a `task` that waits: {', '.join(asked)}")
            ]
        with _blaming(decision):
            decide(
                held,
                approved=not decision["reject"],
                question=list(run.waiting_for)[asked.index(task)],
                reason=decision["reject"].value or "",
                edit=_saved(decision["edit"], folder) if decision["edit"] else None,
            )
            run = launch.resume(copy, held, RunOptions(), retry_blocked=False, watch=_unwatched)
    return run, []


def _saved(worklist: SpecValue, folder: Path) -> Path:
    path = folder / "worklist.json"
    path.write_text(_as_json(worklist), encoding="utf-8")
    return path


def _as_json(entry: SpecValue) -> str:
    return json.dumps(entry.value, ensure_ascii=False)


@contextmanager
def _blaming(entry: SpecValue) -> Generator[None]:
    """A refusal fails the scenario, at the entry that led to it."""
    try:
        yield
    except BrokenSpecs as broken:
        raise _Misfit(script_error(entry, "; ".join(found.message for found in broken.diagnostics))) from None
    except UserError as error:
        raise _Misfit(script_error(entry, f"the run is refused: {error.cause}")) from None


def _unwatched(*_: object) -> None:
    pass
