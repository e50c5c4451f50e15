"""Checks that every part of a command line only reads, stays inside the project, and opens no secret."""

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
    """Raises `NotProvablySafe` unless the whole line is certain to be read-only."""
    commands = simple_commands(line)
    for index, command in enumerate(commands):
        for name in _expand_globs(command.inputs, cwd):
            cwd.read(name)
        program, *words = _expand_globs(command.words, cwd)
        _require_installed(program, cwd)
        if program == "cd":
            _check_cd(words, commands[index:], cwd)
        elif program == "xargs":
            require(command.after == "|" and not command.inputs, "names from somewhere unknown")
            _check_xargs(words, commands[index - 1], cwd)
        elif program == "find":
            split_find(words, cwd)
        elif program == "git":
            require_git_read_only(words, cwd)
        else:
            _check_program(program, words, cwd, piped=command.after == "|" and not command.inputs)


def _expand_globs(words: Sequence[Word], cwd: WorkingDirectory) -> list[str]:
    found: list[str] = []
    for word in words:
        matches = cwd.matches(word.text) if word.is_glob else []
        require(not any(match.startswith("-") for match in matches), "a file that is named like an option")
        if matches:
            found += map(Match, matches)
        else:
            found.append(word.text)
    return found


def _require_installed(program: str, cwd: WorkingDirectory) -> None:
    """Rejects a program that PATH would find inside the project, since that could do anything."""
    require(not isinstance(program, Match), "a glob names the program")
    for folder in os.get_exec_path():
        path = Path(cwd.cwd, folder, program)
        require(not (path.is_file() and path.parent.resolve().is_relative_to(cwd.root)), "the project's own")


def _check_cd(words: list[str], commands: Sequence[SimpleCommand], cwd: WorkingDirectory) -> None:
    """Follows a `cd`, provided that it is certain to take effect in this shell before each later command."""
    before, *later = (command.after for command in commands)
    require(before in (";", "&&") and later[:1] != ["|"], "a `cd` that may be passed over")
    require(len(words) == 1 and not isinstance(words[0], Match) and words[0][:1] not in "+-", "no folder")
    require(not os.environ.get("CDPATH") or words[0].startswith(("/", "./", "../")), "CDPATH decides")
    cwd.enter(words[0])
    is_sure = before == ";" and cwd.cwd.is_dir() and os.access(cwd.cwd, os.X_OK)
    require(is_sure or set(later) <= {"&&", "|"}, "commands that run even without the `cd`")


def _check_xargs(words: list[str], feeder: SimpleCommand, cwd: WorkingDirectory) -> None:
    names, ends_with_null = _printed_by(feeder, cwd)
    start = next((index for index, word in enumerate(words) if word not in XARGS), len(words))
    require(set(words[start : start + 1]) & set(AFTER_XARGS), "a program that does more than read files")
    require(("-0" in words[:start]) == ends_with_null, "the two disagree on where a name ends")
    require(ends_with_null or not any(map(_SPLIT_BY_XARGS.search, names)), "a name that xargs takes apart")
    program, *given = words[start:]
    _require_installed(program, cwd)
    _check_program(program, given, cwd, piped=False)
    _check_program(program, [*given, *map(Match, names)], cwd, piped=False)


def _printed_by(feeder: SimpleCommand, cwd: WorkingDirectory) -> tuple[list[str], bool]:
    """Returns at least all the paths that `feeder` prints, and whether each ends with a null byte."""
    match _expand_globs(feeder.words, cwd):
        case ["find", *words] if not feeder.prints_errors:
            return found_by(words, cwd), ("-print0", "") in split_find(words, cwd)[1]
        case ["git", "ls-files", *words] if not feeder.prints_errors:
            return listed_by(words, cwd), "-z" in parse(GIT["ls-files"], words).options
        case _:
            raise NotProvablySafe("names from somewhere unknown")


def _check_program(name: str, words: Sequence[str], cwd: WorkingDirectory, *, piped: bool) -> None:
    require(name in PROGRAMS, f"the program {name}")
    kind = PROGRAMS[name].operands
    if kind == "text":
        return  # These open no file, whatever they are given.
    given = parse(PROGRAMS[name], words)
    if "--files" in given.options:
        kind = "names"
    paths = _without_pattern(given) if kind in ("script", "search") else given.operands
    if kind == "script":
        require(re.fullmatch(PROGRAMS[name].scripts, given.operands[0]), "a script that does more")
    elif kind == "none":
        require(not paths, "an operand")
    elif kind == "file":
        require(len(paths + given.late) <= 1, "the second file is written")
    recursive = kind == "trees" or name == "rg" or (kind == "search" and given.options & _RECURSIVE)
    if recursive and not paths and not (piped and name == "rg"):
        paths = ["."]
    for path in paths + given.late:
        if kind == "names":
            cwd.locate(path)
        elif recursive:
            cwd.search(path)
        else:
            cwd.read(path)


def _without_pattern(given: Arguments) -> list[str]:
    if "-e" in given.options:
        return given.operands
    require(given.operands and not isinstance(given.operands[0], Match), "no sure pattern")
    return given.operands[1:]
