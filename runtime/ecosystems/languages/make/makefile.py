"""Reads a Makefile far enough to tell which of its lines decide what a target checks."""

import re
from collections import defaultdict
from collections.abc import Iterable

Lines = dict[str, list[str]]
"""The lines that define each target or variable. Directives, such as `ifdef`, have the empty name."""

_ASSIGNMENT = re.compile(r"(?:(?:export|override) +)*([\w.-]+) *[:?+!]*=")
_RULE = re.compile(r"((?:[^:=$]|\$[({][^)}]*[)}])+):")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)")
_FILE_NAME = re.compile(r"[\w./][\w./-]*\.\w+|-l\w+")
_ALWAYS_RELEVANT = ("", "SHELL", ".SHELLFLAGS", "MAKEFLAGS", "GNUMAKEFLAGS", "PATH", ".IGNORE", ".ONESHELL")


def parse(texts: Iterable[str]) -> Lines:
    lines: Lines = defaultdict(list)
    names = [""]
    for line in re.sub(r"\\\r?\n", " ", "\n".join(texts)).splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not line.startswith("\t"):
            line = line.partition(" #")[0].strip()
            defined = _ASSIGNMENT.match(line) or _RULE.match(line)
            if not defined:
                lines[""].append(line)
                continue
            names = defined[1].split()
        for name in names:
            lines[name].append(line)
    return dict(lines)


def is_target(name: str, lines: Lines) -> bool:
    return any(not _ASSIGNMENT.match(line) for line in lines.get(name, ()))


def relevant_lines(target: str, lines: Lines) -> Lines:
    """Returns the target, the steps that it leads to and their variables, but not the rules for files."""
    found: Lines = {}
    todo = [target, *_ALWAYS_RELEVANT]
    while todo:
        name = todo.pop()
        if name in found:
            continue
        found[name] = lines.get(name, [])
        for line in found[name]:
            todo += _REFERENCE.findall(line)
            if not line.startswith("\t") or re.search(r"\bmake\b", line, re.IGNORECASE):
                todo += [word for word in re.split(r"[\s:;]+", line) if _is_step(word, lines)]
    return found


def checks_the_same(target: str, base: Lines, now: Lines) -> bool:
    """Whether all that the target ran at the base still runs, at most on further files."""
    return all(_extends(old, now.get(name, [])) for name, old in relevant_lines(target, base).items())


def _is_step(name: str, lines: Lines) -> bool:
    """A step is a rule that makes no file of its own name."""
    recipe = " ".join(line for line in lines.get(name, ()) if line.startswith("\t"))
    makes_file = "." in name or "$@" in recipe or re.search(rf"(-o|>) *{re.escape(name)}(\s|$)", recipe)
    is_phony = name in " ".join(lines.get(".PHONY", ())).split()
    return is_target(name, lines) and (is_phony or not makes_file)


def _extends(old: list[str], new: list[str]) -> bool:
    keeps_old_lines = len(new) >= len(old) and all(map(_only_adds_files, old, new))
    return keeps_old_lines and all(_is_addition(line) for line in new[len(old) :])


def _is_addition(line: str) -> bool:
    """Whether a new last line is a further command, or appends files to a list."""
    if line.startswith("\t"):
        return True
    _, appends, words = line.partition("+=")
    return bool(appends) and all(map(_FILE_NAME.fullmatch, words.split()))


def _only_adds_files(old: str, new: str) -> bool:
    """Whether the new line is the old one with more files or, in a rule's first line, more prerequisites."""
    is_rule = not (old.startswith("\t") or _ASSIGNMENT.match(old)) and ":" in old
    missing = old.split()
    words = new.split()
    for index, word in enumerate(words):
        if missing and missing[0] == word:
            del missing[0]
            continue
        may_be_program = index == 0 or words[index - 1].endswith("=")
        is_prerequisite = is_rule and re.fullmatch(r"[\w./-]+", word)
        if may_be_program or not (_FILE_NAME.fullmatch(word) or is_prerequisite):
            return False
    return not missing
