"""Rules that keep the text of users and agents out of shell code."""

import re
from collections.abc import Collection, Iterator
from itertools import zip_longest
from pathlib import PurePath

from ...diagnostics import Diagnostic
from ...resolve.catalog import Catalog
from ...resolve.spec import Spec, SpecValue
from ...typecheck.scopes import BUILT_IN_NAMES

# The start of a tag. Group 1 is the first name that it reads.
_TAG_START = re.compile(
    r"(?:\{\{|\{%[-+]?\s*(?:if|elif|for\s[\w\s,]{1,80}?\sin)\b)[-+(\s]*(?:not\s+)?(\w+)\b"
    r"(?!\s+[.$\"])"  # Go's `{{json .State}}` stays the command's, even beside a stage named `json`.
)
_SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
_REMEDY = 'pass the value in `env`, and write "$NAME"'


def templates_in_shell(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    our_names = {*BUILT_IN_NAMES, *(stage["id"].value for stage in spec["stages"])}
    for tool_command in spec["commands"]:
        our_names.update(argument.key for argument in tool_command["arguments"])
    for _form, part in spec.parts:
        command = part["run"]
        offset = find_template(command, our_names)
        if offset is not None:
            message = f"a shell string is never templated; {_REMEDY}, or make the command a list"
            yield command.error("shell-template", message, offset=offset)
        words = list(command)
        if len(words) >= 3 and _runs_shell_code(words[0].value, words[1].value):
            script = words[2]
            offset = find_template(script, our_names)
            if offset is not None:
                message = f"what this template gives would run as shell code; {_REMEDY}"
                yield script.warning("shell-injection", message, offset=offset)


def templates_in_plain_commands(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    message = "only what stages, gates and tools `run` takes templates; this one runs as it is written"
    workspace = spec["workspace"]
    commands = [spec["command"], spec["mcp"]["command"], spec["notify"], workspace["setup"]]
    commands += workspace["derived"]
    for command in commands:
        for text in (command, *command):  # A command is one string or a list of them.
            offset = find_template(text, BUILT_IN_NAMES)
            if offset is not None:
                yield text.error("shell-template", message, offset=offset)


def shell_code_in_lists(spec: Spec, _: Catalog) -> Iterator[Diagnostic]:
    message = "a list is one program and its arguments, with no shell; write the command as a string"
    for _form, part in spec.parts:
        words = list(part["run"])
        for word, following in zip_longest(words, words[1:]):
            if _is_shell_code(word, following):
                yield word.warning("not-a-shell", message)
                break


def _is_shell_code(word: SpecValue, following: SpecValue | None) -> bool:
    """A space or a `|` alone proves nothing: a path may hold a space, and `|` may be a delimiter."""
    is_command_line = word.at[-1] == 0 and re.match(r"[\w.-]+\s|\S+\s+-", word.value)
    is_a_pipe = word.value == "|" and following is not None and re.match(r"[A-Za-z]\w", following.value)
    return bool(is_command_line or is_a_pipe) or word.value in ("&&", "||", "2>&1")


def _runs_shell_code(program: str, flags: str) -> bool:
    are_short = flags.startswith("-") and not flags.startswith("--")
    return PurePath(program).name in _SHELLS and are_short and "c" in flags


def find_template(entry: SpecValue, our_names: Collection[str]) -> int | None:
    """Returns the offset of the first tag that reads one of our names. Other tags belong to the command."""
    if isinstance(entry.value, str):
        for tag in _TAG_START.finditer(entry.value):
            if tag[1] in our_names:
                return tag.start()
    return None
