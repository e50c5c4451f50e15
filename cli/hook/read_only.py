"""Whether every part of a command line only reads, inside the project, and no secret."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from .arguments import Arguments, Match, parse
from .errors import NotProvablySafe, require
from .find import found_by, split_find
from .git import listed_by, require_git_read_only
from .programs import AFTER_XARGS, GIT, PROGRAMS, XARGS
from .syntax import SimpleCommand, Word, simple_commands
from .working_directory import WorkingDirectory

_SPLIT_BY_XARGS = re.compile(r"""[\s'"\\]""")
_RECURSIVE = {"-r", "-R", "--recursive"}


def require_read_only(line: str, cwd: WorkingDirectory) -> None:
    """Raises `NotProvablySafe` unless that is certain."""
    commands = simple_commands(line)
    for at, command in enumerate(commands):
        for name in _expanded(command.inputs, cwd):
            cwd.read(name)
        program, *words = _expanded(command.words, cwd)
        _require_installed(program, cwd)
        if program == "cd":
            _change_folder(words, commands[at:], cwd)
        elif program == "xargs":
            require(command.after == "|" and not command.inputs, "names from somewhere unknown")
            _xargs(words, commands[at - 1], cwd)
        elif program == "find":
            split_find(words, cwd)
        elif program == "git":
            require_git_read_only(words, cwd)
        else:
            _require_program(program, words, cwd, piped=command.after == "|" and not command.inputs)


def _expanded(words: Sequence[Word], cwd: WorkingDirectory) -> list[str]:
    found: list[str] = []
    for word in words:
        matches = cwd.matches(word.text) if word.is_glob else []
        require(not any(match.startswith("-") for match in matches), "a file that is named like an option")
        found += map(Match, matches) if matches else [word.text]
    return found


def _require_installed(program: str, cwd: WorkingDirectory) -> None:
    require(not isinstance(program, Match), "a glob names the program")
    for folder in os.get_exec_path():
        path = Path(cwd.cwd, folder, program)
        require(not (path.is_file() and path.parent.resolve().is_relative_to(cwd.root)), "the project's own")


def _change_folder(words: list[str], commands: Sequence[SimpleCommand], cwd: WorkingDirectory) -> None:
    """Only where it is sure to have happened, in this very shell, before each later command."""
    before, *later = (command.after for command in commands)
    require(before in (";", "&&") and later[:1] != ["|"], "a `cd` that may be passed over")
    require(len(words) == 1 and not isinstance(words[0], Match) and words[0][:1] not in "+-", "no folder")
    require(not os.environ.get("CDPATH") or words[0].startswith(("/", "./", "../")), "CDPATH decides")
    cwd.enter(words[0])
    is_sure = before == ";" and cwd.cwd.is_dir() and os.access(cwd.cwd, os.X_OK)
    require(is_sure or set(later) <= {"&&", "|"}, "commands that run even without the `cd`")


def _xargs(words: list[str], feeder: SimpleCommand, cwd: WorkingDirectory) -> None:
    names, ends_with_null = _printed_by(feeder, cwd)
    start = next((at for at, word in enumerate(words) if word not in XARGS), len(words))
    require(set(words[start : start + 1]) & set(AFTER_XARGS), "a program that does more than read files")
    require(("-0" in words[:start]) == ends_with_null, "the two disagree on where a name ends")
    require(ends_with_null or not any(map(_SPLIT_BY_XARGS.search, names)), "a name that xargs takes apart")
    program, *given = words[start:]
    _require_installed(program, cwd)
    _require_program(program, given, cwd, piped=False)
    _require_program(program, [*given, *map(Match, names)], cwd, piped=False)


def _printed_by(feeder: SimpleCommand, cwd: WorkingDirectory) -> tuple[list[str], bool]:
    """At least the paths that it prints, and whether each ends with a null."""
    match _expanded(feeder.words, cwd):
        case ["find", *words] if not feeder.prints_errors:
            return found_by(words, cwd), ("-print0", "") in split_find(words, cwd)[1]
        case ["git", "ls-files", *words] if not feeder.prints_errors:
            return listed_by(words, cwd), "-z" in parse(GIT["ls-files"], words).options
        case _:
            raise NotProvablySafe("names from somewhere unknown")


def _require_program(name: str, words: Sequence[str], cwd: WorkingDirectory, *, piped: bool) -> None:
    require(name in PROGRAMS, f"the program {name}")
    kind = PROGRAMS[name].operands
    if kind == "text":
        return  # These open no file, whatever they are given.
    given = parse(PROGRAMS[name], words)
    kind = "names" if "--files" in given.options else kind
    paths = _without_pattern(given) if kind in ("script", "search") else given.operands
    require(
        kind != "script" or re.fullmatch(PROGRAMS[name].scripts, given.operands[0]), "a script that does more"
    )
    require(kind != "none" or not paths, "an operand")
    require(kind != "file" or len(paths + given.late) <= 1, "the second file is written")
    recursive = kind == "trees" or name == "rg" or (kind == "search" and given.options & _RECURSIVE)
    if recursive and not paths and not (piped and name == "rg"):
        paths = ["."]
    visit = cwd.locate if kind == "names" else cwd.search if recursive else cwd.read
    for path in paths + given.late:
        visit(path)


def _without_pattern(given: Arguments) -> list[str]:
    if "-e" in given.options:
        return given.operands
    require(given.operands and not isinstance(given.operands[0], Match), "no sure pattern")
    return given.operands[1:]
