"""The names that expressions and templates can read."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...compiler import expressions, templates
from ...compiler.errors import EvaluationError
from ...compiler.plan import Command, Json
from ...compiler.values import short_json
from ..model.jobs import Change
from ..model.state import Run, StageRun, Task


class RunScope:
    def __init__(self, run: Run, within: str = "", names: Mapping[str, Any] | None = None) -> None:
        self.run, self.within, self.names = run, within, dict(names or {})

    @classmethod
    def of(cls, run: Run, task: Task) -> "RunScope":
        names = {"item": task.assignment.item} if task.is_item else {}
        return cls(run, task.stage.within, names)

    @classmethod
    def for_gates(cls, run: Run, task: Task) -> "RunScope":
        change = task.change or Change(commit="", files=())
        diff = {"files": list(change.files), "added": change.added, "removed": change.removed}
        return cls.of(run, task).with_names(handoff=task.handoff, diff=diff)

    def with_names(self, **names: Any) -> "RunScope":
        return RunScope(self.run, self.within, self.names | names)

    def __call__(self, name: str) -> Any:
        if name in self.names:
            return self.names[name]
        match name:
            case "task":
                return self.run.settings.task
            case "autonomy":
                return self.run.settings.autonomy
            case "cycle":
                return self.run.cycle
            case "inputs":
                return self._inputs()
            case _:
                return self._handoff(self._id(name))

    def render(self, text: str) -> str:
        return templates.render(text, self)

    def render_all(self, texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.render, texts))

    def command(self, command: Command) -> Command:
        return command if isinstance(command, str) else self.render_all(command)

    def env(self, env: Mapping[str, str]) -> dict[str, str]:
        return {name: self.render(value) for name, value in env.items() if self.can_render(value)}

    def can_render(self, text: str) -> bool:
        """A repair task has no item, so it does without what cannot be written without one."""
        try:
            if "item" not in self.names and "item" in templates.names(text):
                self.render(text)
        except EvaluationError:
            return False
        return True

    def awaits_a_stage(self, text: str) -> bool:
        """Whether the template reads the handoff of a stage that has not finished."""
        ids = map(self._id, templates.names(text))
        stages = self.run.stages.items()
        return any(f"{stage}.".startswith(f"{id}.") and not it.finished for id in ids for stage, it in stages)

    def holds(self, condition: str | None) -> bool:
        value = condition is None or expressions.evaluate(condition, self)
        if not isinstance(value, bool):
            raise EvaluationError(f"`{condition}` gives {short_json(value)}, which is not a boolean")
        return value

    def is_included(self) -> bool:
        """Whether the `when` of every `uses` stage around this scope holds."""
        if not (inclusion := self.run.plan.inclusions.get(self.within)):
            return True
        outer = RunScope(self.run, inclusion.within)
        return outer.is_included() and outer.holds(inclusion.when)

    def _id(self, name: str) -> str:
        return f"{self.within}.{name}" if self.within else name

    def _inputs(self) -> Json:
        if not (inclusion := self.run.plan.inclusions.get(self.within)):
            return self.run.settings.inputs
        return inclusion.defaults | templates.render_value(
            inclusion.inputs, RunScope(self.run, inclusion.within)
        )

    def _handoff(self, id: str) -> Any:
        plan = self.run.plan
        if id in plan.inclusions:
            inner = (
                part.id for part in (*plan.stages.values(), *plan.inclusions.values()) if part.within == id
            )
            included = RunScope(self.run, id).is_included()
            return {part.rpartition(".")[2]: self._handoff(part) for part in inner} if included else None
        if not self.run.stages[id].finished:
            raise KeyError(id)
        return handed_on(self.run.stages[id])


def handed_on(instance: StageRun) -> Any:
    if instance.state == "skipped":
        return None
    if instance.stage.for_each is None:
        return instance.tasks[0].handoff
    return [task.handoff for task in instance.tasks if task.state == "done" and task.is_item]
