"""What the compiler makes: the preview prints it, the runtime executes it, the journal stores it.

References are resolved, defaults filled in and durations in seconds. Templates and expressions
stay as text, because the values that they read exist only during a run.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, cast, get_args

from msgspec import Struct

from .diagnostics import Diagnostic

Json = dict[str, Any]
Command = str | tuple[str, ...]
"""A shell string, which is never rendered, or an argv, whose elements are templates."""

Autonomy = Literal["approve", "notify", "autonomous"]
EVERYTHING = ("**",)
DEFAULT_TOOLS = ("files", "shell")


class Handoff(Struct, frozen=True, kw_only=True):
    name: str
    schema: Json
    """Includes what it extends, and `status` and `summary`. A `blocked` answer needs only those two."""
    family: tuple[str, ...] = ()
    """Its own name and all that it extends. `worklist` and `verdict` mean something to the runtime."""


class Prices(Struct, frozen=True, kw_only=True):
    """In US dollars for a million tokens."""

    input: float
    output: float


class Executor(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    model: str | None = None
    api_base: str | None = None
    api_key_env: str | None = None
    prices: Prices | None = None
    command: tuple[str, ...] = ()
    script: dict[str, tuple[Json, ...]] = {}
    """For `scripted`: the turns that successive calls play, by "ROLE:TASK", "TASK", "ROLE:" or "*"."""
    env: dict[str, str] = {}
    """This and the fields below are for `acp`. schemas/executor.json describes them."""
    keys: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()


class McpServer(Struct, frozen=True, kw_only=True):
    """Over stdio (`command`) or HTTP (`url`). Secrets go by the name of their variable only."""

    command: tuple[str, ...] = ()
    url: str | None = None
    env: tuple[str, ...] = ()
    """The variables that a `command` is given."""
    token_env: str | None = None
    """The variable that holds the bearer token for a `url`."""
    allow: tuple[str, ...] | None = None
    """The tools that may be called. None means all."""


class ToolCommand(Struct, frozen=True, kw_only=True):
    run: Command
    description: str = ""
    arguments: dict[str, Json] = {}
    """The schema of each argument."""
    env: dict[str, str] = {}
    pass_env: tuple[str, ...] = ()
    timeout: float = 120


class SearchProvider(Struct, frozen=True, kw_only=True):
    provider: Literal["brave", "tavily", "searxng"]
    url: str | None = None
    api_key_env: str | None = None


class ImageModel(Struct, frozen=True, kw_only=True):
    model: str
    api_base: str | None = None
    api_key_env: str | None = None


class ToolSet(Struct, frozen=True, kw_only=True):
    """A tool set has one of `built_in`, `commands` and `mcp`."""

    name: str
    description: str = ""
    built_in: tuple[str, ...] = ()
    commands: dict[str, ToolCommand] = {}
    mcp: McpServer | None = None
    search: SearchProvider | None = None
    private_hosts: tuple[str, ...] = ()
    image: ImageModel | None = None


class Role(Struct, frozen=True, kw_only=True):
    """A role, merged with what it extends and with the team's overrides."""

    name: str
    function: Literal["planner", "worker", "critic"]
    access: Literal["read", "write"]
    handoff: str
    description: str = ""
    prompt: str = ""
    persona: str = ""
    owns: tuple[str, ...] = EVERYTHING
    tools: tuple[str, ...] | None = None
    executor: str | None = None
    model: str | None = None
    max_iterations: int = 200
    timeout: float | None = None
    """None leaves it to the run's settings."""


PreviewNotes = dict[str, str | tuple[str, ...]]
Render = Callable[[str], str]


class AnyGate(Struct, frozen=True, kw_only=True, tag_field="kind"):
    """What all gates have. A subclass holds all that is known of one kind, except how it is judged.

    A `require` gate already sees the handoff and `diff.files`, and is judged before any command runs, so try
    that first. A new kind is judged on the merged change, after the `run` gates. To add one:

    1. Write a subclass below, with `subject` and `requirement` as `ApprovalGate` has them. Name it in
       `Gate` and `GateKind`.
    2. Give its keys in schemas/gate.json, under `properties`, `oneOf` and `dependentSchemas`.
    3. Add a case to `judge_gate` in runtime/engine/gates.py.
    4. If its failures have a `code`, give that a rule in runtime/lessons/advice_rules.py.
    """

    MADE_BY: ClassVar[dict[str, str]]
    """The keys that make a spec a gate of this kind, each with the field that gets its value.

    Every other key of the spec goes to the field of its own name.
    """
    CONDITIONS: ClassVar[tuple[str, ...]] = ()
    """The keys that hold an expression, which lint type-checks."""
    TEMPLATES: ClassVar[tuple[str, ...]] = ()
    """The keys that hold templates, which lint type-checks."""
    ROLES: ClassVar[tuple[str, ...]] = ()
    """The keys that name a role. The Plan includes that role, and preflight checks its executor."""
    IS_OPINION: ClassVar[bool] = False
    """The gate asks an agent or a person. Lint warns of an acceptance that has only such gates."""
    PREVIEW_PREFIX: ClassVar[str] = ""
    """The words that the preview puts before the gate's `subject`."""

    name: str
    """The spec's name. An inline gate without one is named by its expression, command, role or question."""
    when: str | None = None
    per_item: bool = False
    """The gate reads `item`, so each task of a `for_each` stage has a check of its own."""
    within: str = ""
    """The inclusion whose names the gate sees, if it comes from a blueprint that another one uses."""

    @property
    def kind(self) -> "GateKind":
        return cast(GateKind, self.__struct_config__.tag)

    def roles(self) -> list[str]:
        """Returns the roles that judge this gate."""
        names = [getattr(self, self.MADE_BY.get(key, key)) for key in self.ROLES]
        return [name for name in names if name]

    def agent_calls(self) -> int:
        """Returns how many agent calls it takes to judge the gate once."""
        return len(self.roles())

    def preview_notes(self) -> PreviewNotes:
        """Returns the settings that the preview lists after the gate, by label. It omits empty ones."""
        return {}


class RequireGate(AnyGate, frozen=True, kw_only=True, tag="require"):
    MADE_BY: ClassVar = {"require": "expression"}
    CONDITIONS = ("require",)
    PREVIEW_PREFIX = "requires "

    expression: str

    def subject(self) -> str:
        return self.expression

    def requirement(self, render: Render) -> str:
        return f"`{self.expression}` is true"


class RunGate(AnyGate, frozen=True, kw_only=True, tag="run"):
    """This kind has no `subject` or `requirement`, because its commands depend on the repository."""

    MADE_BY: ClassVar = {"run": "command", "find": "find"}
    TEMPLATES = ("run", "env", "junit", "protect", "must_fail_before")

    command: Command | None = None
    find: Literal["tests", "lint", "types", "build", "coverage"] | None = None
    """Which of the repository's own commands to run, if there is no `command`."""
    env: dict[str, str] = {}
    timeout: float = 1800
    category: str | None = None
    protect: tuple[str, ...] = ()
    junit: str | None = None
    known_failures: tuple[str, ...] | Literal["base"] = ()
    must_fail_before: tuple[str, ...] = ()
    reruns: int = 0

    @property
    def is_test_suite(self) -> bool:
        """Whether the gate is expected to report its results test by test."""
        return bool(self.junit) or self.find == "tests"

    def preview_notes(self) -> PreviewNotes:
        return {
            "protects": self.protect,
            "tolerates": "what is red at the base" if self.known_failures == "base" else self.known_failures,
            "must first fail with only": self.must_fail_before,
        }


class CriticGate(AnyGate, frozen=True, kw_only=True, tag="critic"):
    MADE_BY: ClassVar = {"critic": "role"}
    TEMPLATES = ("ask",)
    ROLES = ("critic",)
    IS_OPINION = True
    PREVIEW_PREFIX = "the verdict of "
    FINAL_RETRIES: ClassVar[int] = 2
    """How often a critic of the final tree is asked again if it gives no verdict."""

    role: str
    ask: str = ""
    lenses: tuple[str, ...] = ()

    def agent_calls(self) -> int:
        return len(self.lenses) or 1

    def preview_notes(self) -> PreviewNotes:
        return {"asked": self.ask, "through the lenses": self.lenses}

    def subject(self) -> str:
        return self.role

    def requirement(self, render: Render) -> str:
        if self.ask:
            return f"the critic {self.role} passes it: {render(self.ask)}"
        return f"the critic {self.role} passes it"


class ApprovalGate(AnyGate, frozen=True, kw_only=True, tag="approval"):
    MADE_BY: ClassVar = {"approval": "question"}
    TEMPLATES = ("approval",)
    IS_OPINION = True
    PREVIEW_PREFIX = "you answer: "

    question: str

    def subject(self) -> str:
        """Returns what the preview shows of the gate, after `PREVIEW_PREFIX`."""
        return self.question

    def requirement(self, render: Render) -> str:
        """Returns the gate's line in a brief, under "Your work must pass these". `render` fills templates."""
        return f"a person says yes to: {render(self.question)}"


Gate = RequireGate | RunGate | CriticGate | ApprovalGate
"""Gates are judged in this order, cheapest first. A new kind goes anywhere after `RunGate`."""
GateKind = Literal["require", "run", "critic", "approval"]
GATE_CLASSES: dict[GateKind, type[Gate]] = {cls.__struct_config__.tag: cls for cls in get_args(Gate)}


def judging_order(kind: GateKind) -> int:
    """A sort key that puts the cheapest kind of gate first."""
    return list(GATE_CLASSES).index(kind)


class Stage(Struct, frozen=True, kw_only=True):
    """An agent (`role`) or a command (`run`), once or for each item."""

    id: str
    """A stage inside an inclusion has the id `INCLUSION.ID`."""
    description: str = ""
    within: str = ""
    role: str | None = None
    run: Command | None = None
    needs: tuple[str, ...] = ()
    chain: int = 1
    """The length of the longest chain of stages that starts with this one."""
    prompt: str = ""
    owns: tuple[str, ...] | None = None
    """None means all that the role may change, and nothing for a command."""
    handoff: str | None = None
    """Set only where the stage overrides its role's handoff."""
    for_each: str | tuple[Any, ...] | None = None
    when: str | None = None
    gates: tuple[Gate, ...] = ()
    retries: int = 0
    back_to: tuple[str, ...] = ()
    """One stage, or the first stages of an inclusion."""
    plan_first: str | None = None
    retires: tuple[str, ...] = ()
    env: dict[str, str] = {}
    timeout: float | None = None
    checkout: bool = True
    artifacts: tuple[str, ...] = ()
    max_stuck: int = 0
    once: bool = False


class Inclusion(Struct, frozen=True, kw_only=True):
    """A `uses` stage. Its stages are in the plan; to those outside, its id gives their handoffs by id."""

    id: str
    within: str = ""
    blueprint: str
    inputs: Json = {}
    """What `with` gives: strings are templates, rendered among the names of `within`."""
    defaults: Json = {}
    when: str | None = None


class Limits(Struct, frozen=True, kw_only=True):
    max_cycles: int = 3
    max_eval_rounds: int | None = None
    stuck_threshold_cycles: int = 2
    max_plan_tasks: int = 18
    worker_context_limit: int = 100_000
    """In tokens."""
    approval_timeout: float | None = None
    check_interval: float = 1
    idle_timeout: float = 300
    max_agent_calls: int | None = None
    max_tokens: int | None = None
    max_cost_usd: float | None = None
    max_duration: float | None = None


class Workspace(Struct, frozen=True, kw_only=True):
    setup: Command | None = None
    copy: tuple[str, ...] = ()
    derived: dict[str, Command] = {}
    ignore: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    readable: tuple[str, ...] = ()
    writable: tuple[str, ...] = ()
    sandbox: bool = True
    key_variables: tuple[str, ...] = ()
    """The variables that any of the project's specs names as a key. The compiler fills this in."""


class Team(Struct, frozen=True, kw_only=True):
    name: str
    goal: str = ""
    instructions: str = ""
    autonomy: Autonomy = "approve"
    executor: str | None = None
    workers: int | Literal["auto"] = 3
    members: tuple[str, ...] = ()
    notify: Command | None = None
    limits: Limits = Limits()
    workspace: Workspace = Workspace()


class Runtime(Struct, frozen=True, kw_only=True):
    """The Temporal workers that a run's jobs go to. A local run has none."""

    name: str
    address: str
    git_remote: str
    namespace: str = "default"
    task_queue: str = "teamwright"
    send: tuple[Literal["untracked", "copy"], ...] = ()
    tls: bool | None = None
    api_key_env: str | None = None
    tls_ca_env: str | None = None
    tls_cert_env: str | None = None
    tls_key_env: str | None = None
    worker_timeout: float = 30
    patience: float = 120


class Plan(Struct, frozen=True, kw_only=True):
    blueprint: str
    description: str = ""
    team: Team
    inputs: dict[str, Json] = {}
    """The schema of each input."""
    stages: dict[str, Stage]
    """The stages by id, in listed order."""
    waves: tuple[tuple[str, ...], ...]
    """Stage ids, grouped by depth."""
    inclusions: dict[str, Inclusion] = {}
    gates: tuple[Gate, ...] = ()
    """The gates for the final tree: the blueprint's, then the team's acceptance."""
    back_to: tuple[str, ...] = ()
    roles: dict[str, Role] = {}
    """The roles that stages and gates name, the team's members, and the workers that an item could name."""
    handoffs: dict[str, Handoff] = {}
    """The handoffs of the roles and stages, and `report` and `verdict` for `plan_first` and critics."""
    tools: dict[str, ToolSet] = {}
    """The tool sets that the roles name, and the default ones."""
    executors: dict[str, Executor] = {}
    """All executors, so that a run can be resumed with another."""
    broken_executors: dict[str, tuple[Diagnostic, ...]] = {}
    """The errors of the executors that are left out above. They matter only to a run that chooses one."""

    def all_gates(self) -> tuple[Gate, ...]:
        of_stages = tuple(gate for stage in self.stages.values() for gate in stage.gates)
        return of_stages + self.gates

    def writes(self, stage: Stage, role: str | None = None) -> bool:
        """Whether the changes of a task of this stage are kept."""
        role = role or stage.role
        if not stage.checkout:
            return False
        if role:
            return self.roles[role].access == "write"
        return stage.owns is not None

    def handoff_of(self, stage: Stage, role: str | None = None) -> Handoff | None:
        """Returns what a task of this stage answers with, or None for a command that names no handoff."""
        role = role or stage.role
        if stage.handoff:
            return self.handoffs[stage.handoff]
        return self.handoffs[self.roles[role].handoff] if role else None
