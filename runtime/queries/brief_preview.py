"""Shows what each agent would be told, by playing the plan with placeholders for the handoffs."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ...compiler.errors import EvaluationError
from ...compiler.plan import CriticGate, Json, Plan, Stage
from ..engine.api import RunScope, brief_closing, brief_limits, expand_stage, review_brief, work_brief
from ..model import events as e
from ..model import fold, stage_order
from ..model.base import Base, RepoInfo
from ..model.jobs import Commit, Worked
from ..model.settings import Settings
from ..model.state import Run, Task
from ..model.worklists import given_for_stage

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
    """Returns a brief for each agent stage and critic gate. A `for_each` stage shows its first item's."""
    base = Base(repo_info=repo_info, commit=Commit("", ""), branch_root=None)
    run = fold.begin(e.RunStarted(run="RUN", repository="", plan=plan, settings=settings, base=base), 0)
    found: list[BriefPreview] = []
    for stage in stage_order.in_order(plan):
        try:
            found += _play_stage(run, stage)
        except EvaluationError as error:
            text = f"This brief depends on values that only a live run has: {error.message}"
            if stage.role:
                found.append(BriefPreview(stage.id, stage.role, text))
            fold.apply(run, e.StageEnded(stage.id, "skipped"), 0)
    return found


def _play_stage(run: Run, stage: Stage) -> list[BriefPreview]:
    """Takes the stage's tasks to their end as if all went well, and returns the briefs of the first."""
    fold.apply(run, e.TasksAdded(stage.id, expand_stage(stage, RunScope(run, stage.within))), 0)
    given = given_for_stage(run.plan, run.settings, stage)
    found: list[BriefPreview] = []
    for position, task in enumerate(run.stages[stage.id].tasks):
        handoff = run.handoff_of(task)
        if position == 0 and task.role and handoff and not given:
            limits = _limits(run, task.role, stage)
            text = f"{work_brief(run, task)}\n\n{limits}\n\n{brief_closing(handoff)}"
            found.append(BriefPreview(task.id, task.role, text))
        schema = handoff.schema if handoff else _COMMAND_HANDOFF
        answer = given or (_sample(schema, task.id) | {"status": "done"})
        fold.apply(run, e.AttemptStarted(task.id), 0)
        fold.apply(run, e.HandedIn(task.id, Worked(handoff=answer)), 0)
        if position == 0:
            found += _critic_briefs(run, task)
        fold.apply(run, e.Cleared(task=task.id), 0)
    fold.apply(run, e.StageEnded(stage.id, "succeeded"), 0)
    return found


def _critic_briefs(run: Run, task: Task) -> Iterator[BriefPreview]:
    scope = RunScope.for_gates(run, task)
    closing = brief_closing(run.plan.handoffs["verdict"])
    for gate in task.stage.gates:
        if isinstance(gate, CriticGate):
            limits = _limits(run, gate.role, None)
            for lens in gate.lenses or ("",):
                brief = review_brief(run, gate.role, task, scope, scope.render(gate.ask), lens, ())
                yield BriefPreview(task.id, gate.role, f"{brief}\n\n{limits}\n\n{closing}")


def _limits(run: Run, role_name: str, stage: Stage | None) -> str:
    role = run.plan.roles[role_name]
    return brief_limits(role, run.settings.time_limit(role, stage))


def _sample(schema: Any, name: str) -> Any:
    """Returns a value with only the fields that the schema requires. Each text names its own source."""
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
