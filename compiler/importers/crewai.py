"""Imports a CrewAI crew: a role for line agent, and a blueprint with a stage for line task."""

import re
from typing import Any

from .. import globs
from ..plan import Json
from ..templates import literal
from ..typecheck.scopes import BUILT_IN_NAMES
from ..values import as_list, children
from .crew_code import Computed
from .crew_files import Crew, Member
from .crew_tools import WRITES_FILES, UnknownTools
from .result import ImportResult, numbered, positive_int

# CrewAI's own pattern, except that doubled braces stay text.
_PLACEHOLDER = re.compile(r"(?!(?<=\{)\{[\w-]+\}\})\{([A-Za-z_][A-Za-z0-9_-]*)\}")
_AGENT_KEYS = {"role", "goal", "backstory", "tools", "max_iter", "max_execution_time"}
_TASK_KEYS = {
    *("description", "expected_output", "agent", "context", "async_execution", "output_file", "tools"),
    *("human_input", "markdown", "guardrail", "guardrails", "guardrail_max_retries", "max_retries"),
}
_MAX_CONTEXT = 20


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
        self.roles = {name: self._add_role(name, agent) for name, agent in crew.agents.items()}
        self.ids: dict[str, str] = {}
        """The ids of the stages so far, by the name of their task."""
        self._last_synchronous: list[str] = []
        """The latest stage that is not asynchronous, if there is one."""
        self._pending: list[str] = []
        """The asynchronous stages since then."""
        self._last_writer: list[str] = []
        """The latest stage that writes, if there is one. Writers run in turn, so that they never overlap."""

    def add_blueprint(self) -> None:
        source = next(iter(self.crew.tasks.values())).source
        stages = [self._build_stage(name, task) for name, task in self.crew.tasks.items()]
        if self.crew.code.hierarchical:
            self.result.note(source, "the crew's manager is left out: its tasks run in their listed order")
        blueprint = {
            "description": f"The CrewAI crew {self.crew.name}.",
            "inputs": self.inputs or None,
            "stages": stages,
        }
        self.result.add("blueprint", self.crew.name, blueprint, source)

    def _add_role(self, name: str, agent: Member) -> str:
        title, goal, backstory = (_text(agent, key) for key in ("role", "goal", "backstory"))
        prompt = _paragraphs(_labelled("Your role", title), backstory, _labelled("Your goal", goal))
        card = {
            "description": " ".join(title.split()) or None,
            "function": "worker",
            "access": "write" if _can_write(agent) else "read",
            "max_iterations": positive_int(agent.keys.get("max_iter")),
            "timeout": positive_int(agent.keys.get("max_execution_time")),
            "prompt": self._template(prompt) + "\n",
        }
        self._note_losses(agent, _AGENT_KEYS)
        return self.result.add("role", name, card, agent.source)

    def _build_stage(self, name: str, task: Member) -> Json:
        role, file = self._role_for(name, task), self._output_file(task)
        agent_writes = self.result.role_writes(role)
        writes_anywhere = agent_writes or _can_write(task)
        if (file or writes_anywhere) and not agent_writes:
            card = {"description": f"{role}, for tasks that write.", "extends": role, "access": "write"}
            role = self.result.add("role", f"{role}-writer", card, task.source)
        stage_id = self._new_stage_id(name)
        stage = {
            "id": stage_id,
            "needs": self._needs(stage_id, task, writes=bool(file or writes_anywhere)) or None,
            "role": role,
            "owns": [self._template(file)] if file and not writes_anywhere else None,
            "prompt": self._template(_prompt(task, file)) + "\n",
            "gates": self._gates(task, file, writes_anywhere) or None,
            "retries": positive_int(task.keys.get("guardrail_max_retries", task.keys.get("max_retries"))),
        }
        self.ids[name] = stage_id
        self._note_losses(task, _TASK_KEYS)
        return {key: value for key, value in stage.items() if value is not None}

    def _new_stage_id(self, name: str) -> str:
        stage_id = re.sub(r"[^A-Za-z0-9_\u00aa-\uffff]+", "_", name)
        if (
            not stage_id
            or stage_id[0].isdigit()
            or stage_id in (*BUILT_IN_NAMES, "range", "namespace", "self")
        ):
            stage_id = f"task_{stage_id}"
        return next(candidate for candidate in numbered(stage_id) if candidate not in self.ids.values())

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

    def _needs(self, stage_id: str, task: Member, *, writes: bool) -> list[str]:
        """A stage's brief holds the handoffs of all that it needs, so these are its context too."""
        needs = {*self._last_synchronous, *self._context(task)}
        if writes:
            needs.update(self._last_writer)
            self._last_writer = [stage_id]
        if task.keys.get("async_execution") is True:
            self._pending.append(stage_id)
        else:
            needs.update(self._pending)
            self._last_synchronous, self._pending = [stage_id], []
        return [earlier for earlier in self.ids.values() if earlier in needs]

    def _context(self, task: Member) -> list[str]:
        """Returns the stages whose results the task sees. CrewAI's default is all earlier ones."""
        if "context" not in task.keys:
            if task.keys.get("async_execution") is True:
                return []
            return list(self.ids.values())[-_MAX_CONTEXT:]
        ids: list[str] = []
        for entry in as_list(task.keys["context"] or []):
            name = self.crew.code.key_of("tasks", str(entry))
            if name in self.ids:
                ids.append(self.ids[name])
            else:
                self.result.note(task.source, f"the context `{name}` is no earlier task, and is left out")
        return ids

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

    def _gates(self, task: Member, file: str | None, writes_anywhere: bool) -> list[Any]:
        gates: list[Any] = []
        if file:
            gates.append({"name": "written", "require": "len(diff.files) > 0"})
        if writes_anywhere:
            gates.append("tests")
        for guardrail in as_list(task.keys.get("guardrails") or task.keys.get("guardrail") or []):
            if isinstance(guardrail, str) and " " in guardrail.strip():
                gates.append({"critic": "reviewer", "ask": self._template(guardrail.strip())})
            else:
                self.result.note(
                    task.source, f"the guardrail `{guardrail}` is code; write it as a `run` gate"
                )
        if task.keys.get("human_input") is True:
            gates.append({"approval": "Is this result good?"})
        return gates

    def _template(self, text: str) -> str:
        """Returns a template in which line `{placeholder}` reads an input, and all else is literal."""
        *pairs, last = _PLACEHOLDER.split(text)
        pieces: list[str] = []
        for before, name in zip(pairs[::2], pairs[1::2], strict=True):
            self.inputs[name] = {"type": "string"}
            value = f"inputs['{name}']" if "-" in name else f"inputs.{name}"
            pieces += [literal(before, before_a_tag=True), "{{ " + value + " }}"]
        return "".join(pieces) + literal(last)

    def _note_losses(self, member: Member, imported_keys: set[str]) -> None:
        for tool in _tools(member):
            if not isinstance(tool, UnknownTools):
                self.result.note(member.source, f"the tool `{tool}` is left out")
            elif _can_write(member):
                self.result.note(member.source, f"the tools in `{tool}` cannot be told, and are left out")
            else:
                remedy = "if one writes files, give the role `access: write`"
                self.result.note(member.source, f"the tools in `{tool}` cannot be told; {remedy}")
        lost = (key for key, value in member.keys.items() if key not in imported_keys and value)
        self.result.leave_out(member.source, lost)


def _prompt(task: Member, file: str | None) -> str:
    return _paragraphs(
        _text(task, "description"),
        _labelled("Expected output", _text(task, "expected_output")),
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
            return "\n".join(str(line) for line in as_list(value) if line is not None).strip()


def _labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if text else ""


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _tools(member: Member) -> list[str]:
    # `str()` would turn an `UnknownTools` into a plain string.
    return [tool if isinstance(tool, str) else str(tool) for tool in as_list(member.keys.get("tools") or [])]


def _can_write(member: Member) -> bool:
    return any(WRITES_FILES.search(tool) for tool in _tools(member))
