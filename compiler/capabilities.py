"""What each kind of executor can do. Lint, preflight, `doctor` and the adapters all read it here."""

from typing import Literal

from msgspec import Struct

from .plan import DEFAULT_TOOLS, Executor, Role


class AgentCli(Struct, frozen=True, kw_only=True):
    """An agent CLI. Its program has the name of its kind."""

    title: str
    package: str
    """On npm."""
    tested: str
    """What an older version can do is unknown."""
    login: str
    """How to log in."""
    keys: tuple[str, ...] = ()
    """Variables that stand in for a login."""
    sandbox: Literal["own", "optional", "ours"]
    """What holds its shell: its own sandbox, one of its own that `workspace.sandbox` turns on, or ours."""

    @property
    def install(self) -> str:
        return f"npm install -g {self.package}"


class Capabilities(Struct, frozen=True, kw_only=True):
    """Its adapter has its name in runtime/executors, and an `async call(AgentCall) -> Reply`."""

    cli: AgentCli | None = None
    reports_tokens: bool = False
    reports_cost: bool = False
    reads_through_shell: bool = False
    """It cannot have `files` without `shell`."""
    trusted: bool = False
    """It is given no tools, and keeps to the role's by itself."""


KINDS = {
    "codex": Capabilities(
        cli=AgentCli(
            title="Codex",
            package="@openai/codex",
            tested="0.177.4",
            login="run `codex login`",
            keys=("CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_ACCESS_TOKEN"),
            sandbox="own",
        ),
        reports_tokens=True,
        reads_through_shell=True,
    ),
    "claude": Capabilities(
        cli=AgentCli(
            title="Claude Code",
            package="@anthropic-ai/claude-code",
            tested="2.1.358",
            login="run `claude auth login`",
            keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
            sandbox="optional",
        ),
        reports_tokens=True,
        reports_cost=True,
    ),
    "gemini": Capabilities(
        cli=AgentCli(
            title="Gemini CLI",
            package="@google/gemini-cli",
            tested="0.72.0",
            login="run `gemini` and choose how to sign in",
            keys=("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"),
            sandbox="ours",
        ),
        reports_tokens=True,
    ),
    "opencode": Capabilities(
        cli=AgentCli(
            title="OpenCode",
            package="opencode-ai",
            tested="1.19.5",
            login="run `opencode auth login`",
            sandbox="ours",
        ),
        reports_tokens=True,
    ),
    "litellm": Capabilities(reports_tokens=True),
    "command": Capabilities(trusted=True),
    "scripted": Capabilities(trusted=True),
}
CLIS = {name: kind.cli for name, kind in KINDS.items() if kind.cli}
"""In order of preference."""


def native_tools(role: Role) -> set[str]:
    """Which of `files` and `shell` a role has. An agent CLI has tools of its own for these two."""
    return {name for name in DEFAULT_TOOLS if role.tools is None or name in role.tools}


def unmet_requirement(role: Role, executor: Executor) -> str | None:
    """Why the executor cannot hold the role to its card, with the remedy."""
    if executor.kind in CLIS and "subagent" in (role.tools or ()):
        return (
            f"the executor `{executor.name}` cannot hold a subagent to the budget of the role `{role.name}`; "
            "take `subagent` out of its `tools`, or choose an executor of the kind `litellm`"
        )
    if not (KINDS[executor.kind].reads_through_shell and native_tools(role) == {"files"}):
        return None
    return (
        f"the executor `{executor.name}` cannot take `shell` away from the role `{role.name}`; "
        "add `shell` to its `tools`, or choose another executor"
    )
