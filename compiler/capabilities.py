"""Declares each kind of executor: what it can do, its aliases, its keys and where it keeps its login.

`KINDS` is the one table of these facts. It is plain data in the compiler, so that lint, the sandbox and the
measurement of a change can read it without importing an adapter. Code that serves every kind reads this
table and names no kind.
"""

from typing import Literal

from msgspec import Struct

from .plan import DEFAULT_TOOLS, Executor, Role


class AgentCli(Struct, frozen=True, kw_only=True):
    """An agent's command-line program. The program has the same name as its kind."""

    title: str
    package: str
    """The npm package that installs it."""
    tested: str
    """The newest version that the adapter was tested with."""
    oldest: str
    """The oldest version that passed the adapter's tests. An older one may ignore our restrictions."""
    login: str
    """How to log in, as a phrase for an error message."""
    keys: tuple[str, ...] = ()
    """Environment variables that replace a login. Error messages suggest the first."""
    sandbox: Literal["own", "optional", "ours"]
    """What confines its shell.

    - `own`: the CLI's sandbox, which is always on.
    - `optional`: the CLI's sandbox, which `workspace.sandbox` turns on.
    - `ours`: our sandbox around the whole CLI, which `workspace.sandbox` turns on.
    """
    sandbox_packages: str = "bubblewrap"
    """The system packages to suggest when an `optional` sandbox, or ours, does not work."""
    version_env: dict[str, str] = {}
    """Variables to set for `--version`. In a value, `{temp}` is a temporary folder."""

    @property
    def install(self) -> str:
        return f"npm install -g {self.package}"


class Capabilities(Struct, frozen=True, kw_only=True):
    """The declaration of one kind. Its adapter is the module of the same name in runtime/executors."""

    cli: AgentCli | None = None
    aliases: tuple[str, ...] = ()
    """Other names that `--provider` accepts for the kind's built-in spec."""
    credentials: tuple[str, ...] = ()
    """Where it keeps logins, as `~/path` or `$VARIABLE/path`. The sandbox hides these from every job."""
    litter: tuple[str, ...] = ()
    """Files that it leaves in a project, as .gitignore patterns. They never count as part of a change."""
    reports_tokens: bool = False
    reports_cost: bool = False
    estimates_cost: bool = False
    """Its cost comes from a price list, so its adapter has `knows_price(model)` to ask."""
    reads_through_shell: bool = False
    """It reads files with its shell, so a role cannot have `files` without `shell`."""
    trusted: bool = False
    """We give it no tools, and trust it to stay within the role's `tools`."""
    has_own_loop: bool = False
    """Like an agent CLI, it runs its own tool loop, which cannot start our subagents."""
    has_requirements: bool = False
    """What it needs depends on its spec, so its adapter has a `requirements` module to ask."""


KINDS = {
    "codex": Capabilities(
        cli=AgentCli(
            title="Codex",
            package="@openai/codex",
            tested="0.177.4",
            oldest="0.163.0",
            login="run `codex login`",
            keys=("CODEX_API_KEY", "CODEX_ACCESS_TOKEN"),
            sandbox="own",
        ),
        aliases=("codex-cli",),
        credentials=("~/.codex", "$CODEX_HOME"),
        reports_tokens=True,
        estimates_cost=True,
        reads_through_shell=True,
    ),
    "claude": Capabilities(
        cli=AgentCli(
            title="Claude Code",
            package="@anthropic-ai/claude-code",
            tested="2.1.358",
            oldest="2.1.257",
            login="run `claude auth login`",
            keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
            sandbox="optional",
            sandbox_packages="bubblewrap socat",
        ),
        aliases=("claude-code",),
        credentials=("~/.claude", "~/.claude.json", "$CLAUDE_CONFIG_DIR"),
        litter=("**/.claude/settings.local.json", "**/.claude/worktrees/", "**/.claude/.cc-writes/"),
        reports_tokens=True,
        reports_cost=True,
    ),
    "gemini": Capabilities(
        cli=AgentCli(
            title="Gemini CLI",
            package="@google/gemini-cli",
            tested="0.72.0",
            oldest="0.51.0",
            login="run `gemini` and choose how to sign in",
            keys=("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"),
            sandbox="ours",
            # Gemini CLI writes files in its home even when it only prints its version.
            version_env={"GEMINI_CLI_HOME": "{temp}", "GEMINI_CLI_NO_RELAUNCH": "true"},
        ),
        aliases=("gemini-cli",),
        credentials=("~/.gemini", "$GEMINI_CLI_HOME/.gemini"),
        litter=("**/.gemini/tmp/",),
        reports_tokens=True,
        estimates_cost=True,
    ),
    "opencode": Capabilities(
        cli=AgentCli(
            title="OpenCode",
            package="opencode-ai",
            tested="1.19.5",
            oldest="1.18.26",
            login="run `opencode auth login`",
            sandbox="ours",
        ),
        aliases=("opencode-cli",),
        credentials=("~/.local/share/opencode", "~/.config/opencode", "$XDG_DATA_HOME/opencode"),
        reports_tokens=True,
    ),
    "litellm": Capabilities(reports_tokens=True, has_requirements=True),
    "acp": Capabilities(
        # These are the logins of the agents that have a built-in spec.
        credentials=(
            *("~/.qwen", "$QWEN_HOME", "~/.copilot", "$COPILOT_HOME"),
            *("~/.cursor/auth.json", "$XDG_CONFIG_HOME/cursor", "$XDG_CONFIG_HOME/goose"),
        ),
        has_own_loop=True,
        has_requirements=True,
    ),
    "command": Capabilities(
        # Aider has no kind of its own. People run it as a `command`.
        litter=(".aider.chat.history.md", ".aider.input.history", ".aider.tags.cache.*"),
        trusted=True,
    ),
    "scripted": Capabilities(trusted=True),
}

CLIS = {name: kind.cli for name, kind in KINDS.items() if kind.cli}
"""The kinds that are agent CLIs. A run that names no executor uses the first that is installed."""

PROVIDER_ALIASES: dict[str, str] = {}
"""Maps each alias to the name of its kind's built-in spec."""
AGENT_CREDENTIALS: list[str] = []
AGENT_LITTER: list[str] = []
for _name, _kind in KINDS.items():
    PROVIDER_ALIASES.update(dict.fromkeys(_kind.aliases, _name))
    AGENT_CREDENTIALS.extend(_kind.credentials)
    AGENT_LITTER.extend(_kind.litter)


def native_tools(role: Role) -> set[str]:
    """Returns which of `files` and `shell` the role has. An agent CLI uses its own tools for these two."""
    return {name for name in DEFAULT_TOOLS if role.tools is None or name in role.tools}


def unmet_requirement(role: Role, executor: Executor) -> str | None:
    """Returns "cause; remedy" if the executor cannot enforce the role's `tools`."""
    has_own_loop = executor.kind in CLIS or KINDS[executor.kind].has_own_loop
    if has_own_loop and "subagent" in (role.tools or ()):
        return (
            f"the executor `{executor.name}` cannot hold a subagent to the budget of the role `{role.name}`; "
            "take `subagent` out of its `tools`, or choose an executor of the kind `litellm`"
        )
    if KINDS[executor.kind].reads_through_shell and native_tools(role) == {"files"}:
        return (
            f"the executor `{executor.name}` cannot take `shell` away from the role `{role.name}`; "
            "add `shell` to its `tools`, or choose another executor"
        )
    return None
