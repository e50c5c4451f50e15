"""What each agent would be told, with a placeholder for all that earlier stages would hand on."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ...compiler.errors import EvaluationError
from ...compiler.plan import CriticGate, Json, Plan, Stage
from ..engine import assignments, calls, stage_order
from ..engine import briefs as writer
from ..engine.scope import RunScope
from ..model import events as e
from ..model import fold
from ..model.base import Base, RepoInfo
from ..model.jobs import Commit, Worked
from ..model.settings import Settings
from ..model.state import Run, Task
from ..model.worklists import first_planner

_COMMAND_HANDOFF: Json = {
    "properties": {"summary": {}, "stdout": {}, "lines": {"type": "array"}},
    "required": ["summary", "stdout", "lines"],
}
_DEEPEST = 6


class BriefPreview(Struct, frozen=True):
    stage: str
    role: str
    text: str


def briefs(plan: Plan, settings: Settings, repo_info: RepoInfo) -> list[BriefPreview]:
    """One for each agent stage and critic gate. A `for_each` stage shows its first item's."""
    base = Base(survey=repo_info, commit=Commit("", ""), branch_root=None)
    run = fold.begin(e.RunStarted(run="RUN", repository="", plan=plan, settings=settings, base=base), 0)
    found: list[BriefPreview] = []
    for stage in stage_order.in_order(plan):
        try:
            found += _play(run, stage)
        except EvaluationError as error:
            text = f"This brief depends on values that only a live run has: {error.message}"
            found += [BriefPreview(stage.id, stage.role, text)] if stage.role else []
            fold.apply(run, e.StageEnded(stage.id, "skipped"), 0)
    return found


def _play(run: Run, stage: Stage) -> list[BriefPreview]:
    fold.apply(run, e.TasksAdded(stage.id, assignments.expand_stage(stage, RunScope(run, stage.within))), 0)
    found: list[BriefPreview] = []
    for position, task in enumerate(run.stages[stage.id].tasks):
        handoff = run.plan.handoff_of(stage, task.role)
        given = run.settings.worklist if stage is first_planner(run.plan) else None
        if position == 0 and task.role and handoff and not given:
            found.append(
                BriefPreview(
                    task.id,
                    task.role,
                    f"{writer.for_work(run, task, calls.is_review(run, task))}\n\n{writer.closing(handoff)}",
                )
            )
        answer = given or _sample(handoff.schema if handoff else _COMMAND_HANDOFF, task.id) | {
            "status": "done"
        }
        for event in (e.AttemptStarted(task.id), e.HandedIn(task.id, Worked(handoff=answer))):
            fold.apply(run, event, 0)
        found += _reviews(run, task) if position == 0 else []
        fold.apply(run, e.Cleared(task=task.id), 0)
    fold.apply(run, e.StageEnded(stage.id, "succeeded"), 0)
    return found


def _reviews(run: Run, task: Task) -> Iterator[BriefPreview]:
    scope, closing = RunScope.for_gates(run, task), writer.closing(run.plan.handoffs["verdict"])
    for gate in (gate for gate in task.stage.gates if isinstance(gate, CriticGate)):
        for lens in gate.lenses or ("",):
            brief = writer.for_review(run, gate.role, task, scope, scope.render(gate.ask), lens, ())
            yield BriefPreview(task.id, gate.role, f"{brief}\n\n{closing}")


def _sample(schema: Any, name: str) -> Any:
    """A value of the schema's shape, with only what it requires, whose text says where it comes from."""
    match schema:
        case {"enum": [first, *_]} | {"const": first}:
            return first
        case {"properties": dict()} if name.count(".") < _DEEPEST:
            fields = (key for key in schema.get("required", ()) if key in schema["properties"])
            return {key: _sample(schema["properties"][key], f"{name}.{key}") for key in fields}
        case {"type": "array"}:
            return [_sample(schema.get("items"), name)]
        case {"type": "integer" | "number"}:
            return 0
        case {"type": "boolean"}:
            return True
        case _:
            return f"<{name}>"
