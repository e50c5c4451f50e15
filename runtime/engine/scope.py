"""Gives values to the names that expressions and templates read during a run."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...compiler import expressions, templates
from ...compiler.errors import EvaluationError
from ...compiler.plan import Command, Json
from ...compiler.values import short_json
from ..model.jobs import Change
from ..model.state import Run, StageRun, Task


class RunScope:
    """Called with a name, it returns that name's value.

    `within` is the id of the inclusion whose stages and inputs are visible. `names` adds those of one task.
    """

    def __init__(self, run: Run, within: str = "", names: Mapping[str, Any] | None = None) -> None:
        self.run = run
        self.within = within
        self.names = dict(names or {})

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
                return self._handoff(self._stage_id(name))

    def render(self, text: str) -> str:
        return templates.render(text, self)

    def render_all(self, texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.render, texts))

    def command(self, command: Command) -> Command:
        """A shell string is never rendered, so that no value can inject a command."""
        return command if isinstance(command, str) else self.render_all(command)

    def env(self, env: Mapping[str, str]) -> dict[str, str]:
        return {name: self.render(value) for name, value in env.items() if self.can_render(value)}

    def can_render(self, text: str) -> bool:
        """False for a template that needs `item` where there is none, as in a repair task."""
        try:
            if "item" not in self.names and "item" in templates.names(text):
                self.render(text)
        except EvaluationError:
            return False
        return True

    def awaits_a_stage(self, text: str) -> bool:
        """Whether the template reads the handoff of a stage that has not finished."""
        for name in templates.names(text):
            wanted = self._stage_id(name)
            for id, instance in self.run.stages.items():
                # The name of an inclusion stands for all the stages inside it.
                if not instance.finished and (id == wanted or id.startswith(f"{wanted}.")):
                    return True
        return False

    def is_true(self, condition: str | None) -> bool:
        if condition is None:
            return True
        value = expressions.evaluate(condition, self)
        if not isinstance(value, bool):
            raise EvaluationError(f"`{condition}` gives {short_json(value)}, which is not a boolean")
        return value

    def is_included(self) -> bool:
        """Whether the `when` of every `uses` stage around this scope is true."""
        inclusion = self.run.plan.inclusions.get(self.within)
        if not inclusion:
            return True
        outer = RunScope(self.run, inclusion.within)
        return outer.is_included() and outer.is_true(inclusion.when)

    def _stage_id(self, name: str) -> str:
        return f"{self.within}.{name}" if self.within else name

    def _inputs(self) -> Json:
        inclusion = self.run.plan.inclusions.get(self.within)
        if not inclusion:
            return self.run.settings.inputs
        outer = RunScope(self.run, inclusion.within)
        return inclusion.defaults | templates.render_value(inclusion.inputs, outer)

    def _handoff(self, id: str) -> Any:
        if id in self.run.plan.inclusions:
            return self._handoffs_of_inclusion(id)
        if not self.run.stages[id].finished:
            raise KeyError(id)
        return stage_value(self.run.stages[id])

    def _handoffs_of_inclusion(self, id: str) -> Json | None:
        if not RunScope(self.run, id).is_included():
            return None
        plan = self.run.plan
        handoffs: Json = {}
        for part in (*plan.stages.values(), *plan.inclusions.values()):
            if part.within == id:
                name = part.id.rpartition(".")[2]
                handoffs[name] = self._handoff(part.id)
        return handoffs


def stage_value(instance: StageRun) -> Any:
    """Returns the value of a stage's name: its handoff, a list of them for `for_each`, or None."""
    if instance.state == "skipped":
        return None
    if instance.stage.for_each is None:
        return instance.tasks[0].handoff
    return [task.handoff for task in instance.tasks if task.state == "done" and task.is_item]
