"""Turns an `acp` spec into the agent's command line, its variables and its sandbox rules."""

import json
import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ....compiler.plan import Executor, Json
from ... import sandbox
from ...context.agent_call import AgentCall
from ...ecosystems.toolkit.user_files import entries_of, expand_all, text_of
from ...processes.process import Launch
from ...sandbox.access import Rules, existing
from ...sandbox.rules import for_command
from ..cli_secrets import cli_environment

_PLACEHOLDER = re.compile(r"\{(home|model|mcp_config)\}")
_SETTINGS_SUFFIXES = (".json", ".jsonc", ".toml", ".yaml", ".yml")


def prepare_launch(call: AgentCall) -> Launch:
    executor = call.job.executor
    home = call.conversation_folder / "home"
    settings = _expand(executor.settings)
    _link_into(home, settings)
    values = {"home": str(home), "model": call.model or ""}
    if has_placeholder(executor, "mcp_config"):
        values["mcp_config"] = str(call.file("mcp.json", json.dumps(_mcp_config(call))))

    def applies(text: str) -> bool:
        return bool(call.model) or "{model}" not in text

    def fill(text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: values[found[1]], text)

    env = cli_environment(call, [*executor.keys, *_words_in(settings)])
    env |= {name: fill(value) for name, value in executor.env.items() if applies(value)}
    program, *arguments = executor.command
    launch = call.launch(program, *(fill(argument) for argument in arguments if applies(argument)))
    rules = for_command(launch.argv[0], {}, call.context) | _rules(executor, home, settings)
    return replace(launch, argv=sandbox.wrap_command(launch.argv, call.context, rules), env=env, stdin="")


def has_placeholder(executor: Executor, name: str) -> bool:
    return any(f"{{{name}}}" in text for text in (*executor.command[1:], *executor.env.values()))


def _expand(locations: tuple[str, ...]) -> list[Path]:
    paths: list[Path] = []
    for location in locations:
        paths += [Path(location)] if location.startswith("/") else expand_all(location)
    return paths


def _link_into(home: Path, settings: list[Path]) -> None:
    """Gives the agent a home of its own, so that it can keep sessions without writing the user's folder."""
    home.mkdir(exist_ok=True)
    for path in settings:
        if not path.exists():
            continue
        link = home / path.name
        # The agent may have replaced the link. A folder that it put there stays.
        with suppress(OSError):
            link.unlink(missing_ok=True)
            link.symlink_to(path)


def _rules(executor: Executor, home: Path, settings: list[Path]) -> Rules:
    writable = _expand(executor.writable)
    for path in writable:
        if not path.suffix:  # A path with a suffix is meant as a file.
            with suppress(OSError):
                path.mkdir(parents=True, exist_ok=True)  # Only what exists can be opened.
    return existing("read", *settings) | existing("write", home, *writable)


def _words_in(settings: list[Path]) -> list[str]:
    """Returns the words that could be a variable's name, since each agent has its own way to name one."""
    words: set[str] = set()
    for path in settings:
        for file in (path, *map(Path, entries_of(path))):
            if file.suffix in _SETTINGS_SUFFIXES:
                words.update(re.findall(r"\b[A-Z][A-Z0-9_]+\b", text_of(file)))
    return sorted(words)


def _mcp_config(call: AgentCall) -> Json:
    """Returns the stdio servers in the usual `mcpServers` format."""
    servers: Json = {}
    for name, server in call.servers.items():
        if server.command:
            servers[name] = {"type": "stdio", "command": server.command[0], "args": server.command[1:]}
    return {"mcpServers": servers}
