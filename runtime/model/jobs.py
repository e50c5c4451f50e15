"""What the engine asks for and what it gets back. Plain data, so a job can run on any machine."""

import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, NewType, cast

from msgspec import Struct, field, json

from ...compiler.plan import Command, Executor, Json, Limits, Role, ToolSet

Category = Literal[
    "timeout", "executor", "handoff", "blocked", "ownership", "claim", "gate", "critic", "rejected"
]
TestState = Literal["passed", "failed", "skipped", "broken"]
"""`broken` marks a file of tests that could not be loaded. Its id goes away once it loads."""
Tool = str
MOST_LISTED = 40
"""How many entries of one list a failure names, in its text and in its items."""

JobKey = NewType("JobKey", str)
"""Names the question that a job answers, as `KIND/...`. `engine/keys.py` makes them all."""
KeyKind = Literal[
    "work", "proposal", "verdict", "check", "home", "merge", "without", "publish", "throttle", "deadline"
]


def key_kind(key: JobKey) -> KeyKind:
    return cast(KeyKind, key.partition("/")[0])


def conversation_of(key: JobKey) -> str:
    """Names an agent job's conversation. A task's attempts share one, and each verdict has its own."""
    kind, subject, *_ = key.split("/")
    return f"{kind}-{subject}"


class Commit(Struct, frozen=True):
    id: str
    tree: str


class Pick(Struct, frozen=True):
    """Some of the paths that a commit changed, to be applied to another commit."""

    commit: str
    paths: tuple[str, ...]


class Change(Struct, frozen=True, kw_only=True):
    """What a job did to its checkout, as measured. The commit's parent is where the job started."""

    commit: str
    files: tuple[str, ...]
    created: tuple[str, ...] = ()
    """Those of `files` that were not there before."""
    added: int = 0
    removed: int = 0


class FailureItem(Struct, frozen=True, omit_defaults=True):
    """One thing that a failure is about, such as a path or a test."""

    text: str
    kind: str = ""
    """Tells items apart where one failure lists several sorts, such as `failing` and `missing` tests."""


class Failure(Struct, frozen=True, omit_defaults=True):
    """Why work was not accepted. People and agents read `detail`, and programs read the other fields."""

    category: Category
    detail: str
    code: str = ""
    """The exact cause within the category, such as `protected_files`. Version 0.1.0 stored none."""
    items: tuple[FailureItem, ...] = ()


OUT_OF_TIME = "out_of_time"
"""The code of a `timeout` failure at the job's time limit."""
OUT_OF_TURNS = "out_of_turns"
"""The code of an `executor` failure at the role's `max_iterations`."""
REFUSED = "refused"
"""The code of an `executor` failure where the model or the provider's filter declined to answer."""
CUT_OFF = "cut_off"
"""The code of an `executor` failure where the answer ended at the model's limit on output."""
SESSION_LOST = "session_lost"
"""The code of an `executor` failure where an agent's conversation could not be continued."""


def failure_items(texts: Iterable[str], kind: str = "") -> tuple[FailureItem, ...]:
    """Returns items for the first texts only, because a failure is stored and a list can be huge."""
    return tuple(FailureItem(text, kind) for text in islice(texts, MOST_LISTED))


class Usage(Struct, frozen=True, kw_only=True):
    input_tokens: int = 0
    """All that the model was sent, cached or not."""
    cached_input_tokens: int = 0
    """The part of `input_tokens` that was read from the provider's cache. Writes to it are not included."""
    output_tokens: int = 0
    cost_usd: float | None = None
    cost_is_estimate: bool = False
    """Some of the cost was worked out from a price list, and not reported by the executor."""


OutageKind = Literal["rate_limit", "unavailable", "usage_limit", "login"]


class Outage(Struct, frozen=True, kw_only=True):
    """The provider would not serve the agent. This does not use up a retry."""

    kind: OutageKind
    """`rate_limit` is a 429. `unavailable` is a 5xx, an overload or a lost connection.
    `usage_limit` is a subscription's allowance, which resets by itself. `login` needs the user."""
    detail: str
    retry_after: float | None = None
    """How many seconds the provider asked us to wait."""
    resets_at: float | None = None
    """When a `usage_limit` resets, in seconds since the epoch, if the provider said so."""
    acted: bool = False
    """The agent had already used a tool."""
    resumable: bool = False
    """Its conversation can go on. The runner sets this, and not the adapter."""


class JobStart(Struct, frozen=True, kw_only=True):
    """The folder that a job works in."""

    commit: str | None
    """None means an empty scratch folder."""
    carried: Pick | None = None
    """An earlier attempt's work. It counts as part of this job's change."""
    handed: tuple[Pick, ...] = ()
    """Artifacts of earlier stages. They never count as a change."""
    artifacts: tuple[str, ...] = ()
    """Patterns of the files to keep as artifacts, ignored by git or not. They never count as a change."""
    measured: bool = True
    """False where the change would only be thrown away."""


class Caller(Struct, frozen=True, kw_only=True):
    """On whose behalf a job runs. The job sees these as the `ORCHESTRATE_*` variables."""

    run: str
    task: str
    attempt: int
    cycle: int
    item: Any = None
    lens: str = ""
    turn: int = 0
    """How many calls this role has finished for tasks of this id, in any cycle."""


class LockFile(Struct, frozen=True):
    """A lock file that the default setup does not install from."""

    path: str
    digest: str
    """A hash of the file at the base."""
    install: str
    """Empty where the build fetches what it needs."""
    relock: str

    @property
    def folder(self) -> str:
        """Where both commands run."""
        return self.path.rpartition("/")[0]


class CheckCommand(Struct, frozen=True, kw_only=True):
    """One command of a check."""

    command: Command
    folder: str = ""
    """Where it runs, from the checkout's root."""
    junit: str | None = None
    """Where it writes its report, from the checkout's root."""
    tool: Tool | None = None
    """The program that a found command runs. It selects how results are read without `junit`."""
    env: dict[str, str] = {}
    programs: tuple[str, ...] = ()
    """Folders that go first on PATH, from the checkout's root."""
    pinned: dict[str, str] = {}
    """Files that define the command, as the base has them. Of a package.json, only its `scripts`."""
    probe: str | None = None
    """A quick shell command that fails where the program is not installed."""
    partial: bool = False
    """Some of the tests that it runs may be missing from its report."""
    locks: tuple[LockFile, ...] = ()
    """The base's lock files, which a found command may depend on."""


class Check(Struct, frozen=True, kw_only=True):
    """A `run` gate, rendered. Its result depends on this and on the tree alone."""

    commands: tuple[CheckCommand, ...] = field(name="runners")
    find: str | None = None
    """Which command to look for in the tree under test, if there are no `commands`."""
    env: dict[str, str] = {}
    timeout: float
    reruns: int = 0


class Landing(Struct, frozen=True, omit_defaults=True):
    """One change to merge, with its commit message. Its fields are hashed into job keys."""

    pick: Pick
    message: str
    locks: dict[str, str] = {}
    """The lock files that it may put out of date, each with the command that updates it."""


class Budget(Struct, frozen=True, kw_only=True):
    """What is left of the run's budgets when a job starts. None means no limit."""

    tokens: int | None = None
    cost_usd: float | None = None


class Predecessor(Struct, frozen=True, kw_only=True):
    """The job whose conversation an agent job continues, if the runner still can."""

    job: int
    news: str
    """What the agent is then told in place of the brief."""
    is_same_attempt: bool
    was_interrupted: bool
    """It ended with no outcome, so its work was never measured."""


class AnyJob(Struct, frozen=True, kw_only=True, tag_field="kind"):
    id: int
    """Unique in the run. It names the job's log."""


class AgentJob(AnyJob, frozen=True, kw_only=True, tag="agent"):
    """Calls an agent once. Its outcome is `Worked`."""

    caller: Caller
    role: Role
    executor: Executor
    tools: tuple[ToolSet, ...] = ()
    """The specs of the role's `tools`."""
    may_change: tuple[tuple[str, ...], ...] = ()
    """The hard limits, as globs: a path must match each. Empty for a job that may change nothing."""
    found: dict[str, tuple[CheckCommand, ...]] = {}
    """The base's own commands, for the `checks` tools."""
    context_limit: int = Limits().worker_context_limit
    budget: Budget = Budget()
    start: JobStart
    brief: str
    reviews: tuple[str, str] | None = None
    """Two commits, whose diff goes between `brief` and `closing`."""
    closing: str
    conversation: str = ""
    """Empty for a job that no other will follow."""
    follows: Predecessor | None = None
    must_continue: bool = False
    """The agent of a `once` stage has acted, so the job fails rather than start a new conversation."""
    schema: Json
    env: dict[str, str] = {}
    timeout: float
    idle_timeout: float


class CommandJob(AnyJob, frozen=True, kw_only=True, tag="command"):
    """Runs a stage's command. Its outcome is `Worked`."""

    caller: Caller
    command: Command
    start: JobStart
    schema: Json | None = None
    """Without a schema, the handoff is `{status, summary, stdout, lines}`."""
    env: dict[str, str] = {}
    timeout: float
    idle_timeout: float


class CheckJob(AnyJob, frozen=True, kw_only=True, tag="check"):
    """Runs a gate's commands on one commit. Its outcome is `Checked`."""

    check: Check
    commit: str
    red_tests: tuple[str, ...] | None = None
    """If set, the job is no check but a diagnosis: are these tests red at the base only because the
    sandbox hides a path? The answer is `Checked.obstacle`.
    """


class MergeJob(AnyJob, frozen=True, kw_only=True, tag="merge"):
    """Applies changes to a commit, as one new commit each. Its outcome is `Merged`."""

    onto: Commit
    landings: tuple[Landing, ...]
    time: int
    """The commits' date, so that the same job always makes the same commits."""
    removed_paths: tuple[str, ...] = ()
    """The paths to take out of `onto`, for a job that has no landings."""


class PublishJob(AnyJob, frozen=True, kw_only=True, tag="publish"):
    """Adds landed commits to the run's branch in the user's repository. Its outcome is `Published`.

    Doing it again, with the same or more commits, is harmless. With no commits, it makes sure that
    the branch is still at `onto`, and writes it again if it was deleted or reset.
    """

    branch: str
    onto: str | None
    """The branch's last known commit, or the one it starts from. None where HEAD is unborn."""
    commits: tuple[str, ...]


class NotifyJob(AnyJob, frozen=True, kw_only=True, tag="notify"):
    """Runs the team's `notify` command with the event on stdin. Its outcome is `Done`."""

    command: Command
    event: Json


class WaitJob(AnyJob, frozen=True, kw_only=True, tag="wait"):
    """Lets time pass, since the engine has no clock. Its outcome is `Done`."""

    seconds: float


Job = AgentJob | CommandJob | CheckJob | MergeJob | PublishJob | NotifyJob | WaitJob


class AnyOutcome(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="kind"):
    pass


class Worked(AnyOutcome, frozen=True, kw_only=True, tag="worked"):
    """Exactly one of `handoff`, `failure` and `outage` is set. The change is measured in every case."""

    handoff: Json | None = None
    """Valid by the job's schema, without the fields that the schema lacks."""
    failure: Failure | None = None
    outage: Outage | None = None
    change: Change | None = None
    """None where nothing changed."""
    artifacts: Pick | None = None
    usage: Usage = Usage()


class Checked(AnyOutcome, frozen=True, kw_only=True, tag="checked"):
    passed: bool | None
    """Whether every command exited 0. None where no command was found."""
    commands: tuple[Command, ...] = ()
    output: str = ""
    """On a failure: how it ended, and the end of what it printed."""
    report: bytes | None = None
    """`tests`, compressed by `pack_tests`, because a run keeps every check and reads few of them again."""
    unexplained: bool = False
    """A command failed, and no failed test in its report accounts for that."""
    rebuilt: bool = False
    """The default setup ran again for this tree, because it also builds the project."""
    flaky: bool = False
    rows: dict[str, tuple[TestState, ...]] | None = None
    """For each id that several tests share, their states in order. None in older versions' results."""
    unreported: tuple[str, ...] = ()
    """Test files of which a JUnit report shows no sign. One that cannot load may be among them."""
    home_hidden: bool = False
    """It failed, and the sandbox hid a part of the user's home folder from it."""
    obstacle: str = ""
    """What the user has to fix before the check can say anything about a tree."""

    @property
    def tests(self) -> Mapping[str, TestState] | None:
        """States by `FILE_OR_CLASS::NAME`. None if no report was asked for, and empty if none was written."""
        return None if self.report is None else _unpacked(self.report)

    @property
    def failing_tests(self) -> tuple[str, ...]:
        """The tests that failed, and the files of tests that could not be loaded."""
        tests = self.tests or {}
        return tuple(test for test, state in tests.items() if state in ("failed", "broken"))

    def states_of(self, test: str) -> tuple[TestState, ...]:
        """Returns the state of each test with that id, in order."""
        if self.rows and test in self.rows:
            return self.rows[test]
        state = (self.tests or {}).get(test)
        return (state,) if state else ()


def pack_tests(tests: Mapping[str, TestState]) -> bytes:
    return zlib.compress(json.encode(tests))


@lru_cache(maxsize=8)
def _unpacked(report: bytes) -> Mapping[str, TestState]:
    return json.decode(zlib.decompress(report), type=dict[str, TestState])


class Merged(AnyOutcome, frozen=True, kw_only=True, tag="merged"):
    commits: tuple[Commit, ...] = ()
    problem: str = ""
    """Why there are no commits: a derived file could not be made."""
    remade: tuple[str, ...] = ()
    """The derived files and lock files that changed."""


class Published(AnyOutcome, frozen=True, kw_only=True, tag="published"):
    commit: str | None = None
    problem: str = ""
    """Why git would not move the branch, and what to do about it."""
    edited: bool = False
    """Someone has changed the branch's content, in commits on top of the run's."""


class Done(AnyOutcome, frozen=True, kw_only=True, tag="done"):
    problem: str = ""


Outcome = Worked | Checked | Merged | Published | Done


def has_failed(outcome: Outcome) -> bool:
    match outcome:
        case Worked():
            return outcome.failure is not None
        case Checked():
            return outcome.passed is False
        case _:
            return bool(outcome.problem)
