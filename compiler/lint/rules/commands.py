"""Rules that keep the text of users and agents out of shell code."""

import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from pathlib import PurePath

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec, SpecValue
from ...typecheck.scopes import GIVEN

_OPENING = re.compile(
    r"(?:\{\{|\{%[-+]?\s*(?:if|elif|for\s[\w\s,]{1,80}?\sin)\b)[-+(\s]*(?:not\s+)?(\w+)\b"
    r"(?!\s+[.$\"])"  # Go's `{{json .State}}` stays the command's, even beside a stage named `json`.
)
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
_REMEDY = 'pass the value in `env`, and write "$NAME"'


def templates_in_shell(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    ours = {*GIVEN, *(stage["id"].value for stage in spec["stages"])}
    ours |= {argument.key for command in spec["commands"] for argument in command["arguments"]}
    for command in (part["run"] for _, part in spec.parts if part["run"]):
        for offset in first_template(command, ours):
            message = f"a shell string is never templated; {_REMEDY}, or make the command a list"
            yield command.error("shell-template", message, offset=offset)
        match list(command):
            case [program, flags, script, *_] if _runs_shell_code(program.value, flags.value):
                message = f"what this template gives would run as shell code; {_REMEDY}"
                yield from (
                    script.warning("shell-injection", message, offset=at)
                    for at in first_template(script, ours)
                )
            case _:
                pass


def templates_in_plain_commands(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for command in (
        spec["command"],
        spec["mcp"]["command"],
        spec["notify"],
        spec["workspace"]["setup"],
        *spec["workspace"]["derived"],
    ):
        for text in (command, *command):
            message = (
                "only what stages, gates and tools `run` takes templates; this one runs as it is written"
            )
            yield from (
                text.error("shell-template", message, offset=at) for at in first_template(text, GIVEN)
            )


def shell_code_in_lists(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    for command in (part["run"] for _, part in spec.parts):
        words = list(command)
        for word in [word for word, then in zip_longest(words, words[1:]) if _is_shell_code(word, then)][:1]:
            message = "a list is one program and its arguments, with no shell; write the command as a string"
            yield word.warning("not-a-shell", message)


def _is_shell_code(word: SpecValue, then: SpecValue | None) -> bool:
    """A program's path may hold a space, and `|` may be a delimiter."""
    is_a_line = word.at[-1] == 0 and re.match(r"[\w.-]+\s|\S+\s+-", word.value)
    is_a_pipe = word.value == "|" and then is not None and re.match(r"[A-Za-z]\w", then.value)
    return bool(is_a_line or is_a_pipe) or word.value in ("&&", "||", "2>&1")


def _runs_shell_code(program: str, flags: str) -> bool:
    are_short = flags.startswith("-") and not flags.startswith("--")
    return PurePath(program).name in _SHELLS and are_short and "c" in flags


def first_template(entry: SpecValue, ours: Collection[str]) -> list[int]:
    """Where the first template of ours starts. Braces around other names are someone else's."""
    text = entry.value if isinstance(entry.value, str) else ""
    return [match.start() for match in _OPENING.finditer(text) if match[1] in ours][:1]
