"""A CrewAI crew: a role for each agent, and a blueprint with a stage for each task."""

import re
from typing import Any

from .. import globs
from ..plan import Json
from ..templates import literal
from ..typecheck.scopes import GIVEN
from ..values import as_list, children
from .crew_code import Computed
from .crew_files import Crew, Member
from .crew_tools import WRITES_FILES, UnknownTools
from .result import ImportResult, numbered, positive

# CrewAI's own pattern, except that doubled braces stay text.
_PLACEHOLDER = re.compile(r"(?!(?<=\{)\{[\w-]+\}\})\{([A-Za-z_][A-Za-z0-9_-]*)\}")
_AGENT_KEYS = {"role", "goal", "backstory", "tools", "max_iter", "max_execution_time"}
_TASK_KEYS = {
    *("description", "expected_output", "agent", "context", "async_execution", "output_file", "tools"),
    *("human_input", "markdown", "guardrail", "guardrails", "guardrail_max_retries", "max_retries"),
}
_MOST_CONTEXT = 20


def add_crew(result: ImportResult, crew: Crew) -> None:
    importer = _Importer(result, crew)
    if crew.tasks:
        importer.add_blueprint()
    else:
        result.note(next(iter(crew.agents.values())).source, "there are no tasks, so there is no blueprint")


class _Importer:
    def __init__(self, result: ImportResult, crew: Crew) -> None:
        self.result, self.crew = result, crew
        self.inputs: dict[str, Json] = {}
        self.roles = {name: self._role(name, agent) for name, agent in crew.agents.items()}
        self.ids: dict[str, str] = {}
        """Of the stages so far, by task."""
        self._barrier: list[str] = []
        """The latest stage that is not asynchronous."""
        self._pending: list[str] = []
        """The asynchronous ones since then."""
        self._writer: list[str] = []

    def add_blueprint(self) -> None:
        source = next(iter(self.crew.tasks.values())).source
        stages = [self._stage(name, task) for name, task in self.crew.tasks.items()]
        if self.crew.code.hierarchical:
            self.result.note(source, "the crew's manager is left out: its tasks run in their listed order")
        blueprint = {
            "description": f"The CrewAI crew {self.crew.name}.",
            "inputs": self.inputs or None,
            "stages": stages,
        }
        self.result.add("blueprint", self.crew.name, blueprint, source)

    def _role(self, name: str, agent: Member) -> str:
        title, goal, backstory = (_text(agent, key) for key in ("role", "goal", "backstory"))
        prompt = _paragraphs(title and f"Your role: {title}", backstory, goal and f"Your goal: {goal}")
        card = {
            "description": " ".join(title.split()) or None,
            "function": "worker",
            "access": "write" if _can_write(agent) else "read",
            "max_iterations": positive(agent.keys.get("max_iter")),
            "timeout": positive(agent.keys.get("max_execution_time")),
            "prompt": self._template(prompt) + "\n",
        }
        self._note_losses(agent, _AGENT_KEYS)
        return self.result.add("role", name, card, agent.source)

    def _stage(self, name: str, task: Member) -> Json:
        role, file = self._role_for(name, task), self._output_file(task)
        agent_writes = self.result.drafts["role", role.casefold()].keys["access"] == "write"
        free = agent_writes or _can_write(task)
        if (file or free) and not agent_writes:
            card = {"description": f"{role}, for tasks that write.", "extends": role, "access": "write"}
            role = self.result.add("role", f"{role}-writer", card, task.source)
        id = self._id(name)
        stage = {
            "id": id,
            "needs": self._needs(id, task, writes=bool(file or free)) or None,
            "role": role,
            "owns": [self._template(file)] if file and not free else None,
            "prompt": self._template(_prompt(task, file)) + "\n",
            "gates": self._gates(task, file, free) or None,
            "retries": positive(task.keys.get("guardrail_max_retries", task.keys.get("max_retries"))),
        }
        self.ids[name] = id
        self._note_losses(task, _TASK_KEYS)
        return {key: value for key, value in stage.items() if value is not None}

    def _id(self, name: str) -> str:
        id = re.sub(r"[^A-Za-z0-9_\u00aa-\uffff]+", "_", name)
        if not id or id[0].isdigit() or id in (*GIVEN, "range", "namespace", "self"):
            id = f"task_{id}"
        return next(each for each in numbered(id) if each not in self.ids.values())

    def _role_for(self, name: str, task: Member) -> str:
        agent = str(task.keys.get("agent") or "").strip()
        if role := self.roles.get(self.crew.code.key_of("agents", agent)):
            return role
        if not agent and len(self.roles) == 1:
            return next(iter(self.roles.values()))
        card = {
            "description": "Does the tasks for which a crew names no agent.",
            "function": "worker",
            "access": "read",
        }
        role = self.result.add("role", "crew-member", card, task.source)
        why = f"names the unknown agent `{agent}`" if agent else "names no agent"
        self.result.note(task.source, f"`{name}` {why}, so `{role}` does it; set the stage's `role`")
        return role

    def _needs(self, id: str, task: Member, *, writes: bool) -> list[str]:
        """A stage's brief holds the handoffs of all that it needs, so these are its context too."""
        needs = {*self._barrier, *self._context(task), *(self._writer if writes else ())}
        if task.keys.get("async_execution") is True:
            self._pending.append(id)
        else:
            needs.update(self._pending)
            self._barrier, self._pending = [id], []
        self._writer = [id] if writes else self._writer
        return [each for each in self.ids.values() if each in needs]

    def _context(self, task: Member) -> list[str]:
        if "context" not in task.keys:
            alone = task.keys.get("async_execution") is True
            return [] if alone else list(self.ids.values())[-_MOST_CONTEXT:]
        names = [self.crew.code.key_of("tasks", str(it)) for it in as_list(task.keys["context"] or [])]
        for name in (name for name in names if name not in self.ids):
            self.result.note(task.source, f"the context `{name}` is no earlier task, and is left out")
        return [self.ids[name] for name in names if name in self.ids]

    def _output_file(self, task: Member) -> str | None:
        given = task.keys.get("output_file")
        if not given:
            return None
        file = str(given).strip()
        plain = _PLACEHOLDER.sub("x", file)
        if isinstance(given, Computed) or globs.problem(plain) or re.search(r"[*{}]", plain):
            self.result.note(task.source, f"`output_file: {file}` is no path in the repository, and is lost")
            return None
        return file

    def _gates(self, task: Member, file: str | None, free: bool) -> list[Any]:
        gates: list[Any] = [{"name": "written", "require": "len(diff.files) > 0"}] if file else []
        gates += ["tests"] if free else []
        for rail in as_list(task.keys.get("guardrails") or task.keys.get("guardrail") or []):
            if isinstance(rail, str) and " " in rail.strip():
                gates.append({"critic": "reviewer", "ask": self._template(rail.strip())})
            else:
                self.result.note(task.source, f"the guardrail `{rail}` is code; write it as a `run` gate")
        if task.keys.get("human_input") is True:
            gates.append({"approval": "Is this result good?"})
        return gates

    def _template(self, text: str) -> str:
        """The text as it is, but for each `{placeholder}`, which becomes an input."""
        *pairs, last = _PLACEHOLDER.split(text)
        pieces: list[str] = []
        for before, name in zip(pairs[::2], pairs[1::2], strict=True):
            self.inputs[name] = {"type": "string"}
            value = f"inputs['{name}']" if "-" in name else f"inputs.{name}"
            pieces += [literal(before, before_a_tag=True), "{{ " + value + " }}"]
        return "".join(pieces) + literal(last)

    def _note_losses(self, member: Member, carried: set[str]) -> None:
        for tool in _tools(member):
            if not isinstance(tool, UnknownTools):
                self.result.note(member.source, f"the tool `{tool}` is left out")
            elif _can_write(member):
                self.result.note(member.source, f"the tools in `{tool}` cannot be told, and are left out")
            else:
                remedy = "if one writes files, give the role `access: write`"
                self.result.note(member.source, f"the tools in `{tool}` cannot be told; {remedy}")
        lost = (key for key, value in member.keys.items() if key not in carried and value)
        self.result.leave_out(member.source, lost)


def _prompt(task: Member, file: str | None) -> str:
    expected = _text(task, "expected_output")
    return _paragraphs(
        _text(task, "description"),
        expected and f"Expected output: {expected}",
        "Write it in Markdown." if task.keys.get("markdown") is True else "",
        f"Write the result to {file}." if file else "",
    )


def _text(member: Member, key: str) -> str:
    """An unquoted `{topic}` is a mapping to YAML, but its author means the placeholder."""
    value = member.keys.get(key)
    match children(value):
        case [(str(name), None)]:
            return "{" + name + "}"
        case _:
            return "\n".join(str(each) for each in as_list(value) if each is not None).strip()


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _tools(member: Member) -> list[str]:
    return [tool if isinstance(tool, str) else str(tool) for tool in as_list(member.keys.get("tools") or [])]


def _can_write(member: Member) -> bool:
    return any(WRITES_FILES.search(tool) for tool in _tools(member))
