"""Reads a Makefile far enough to tell which of its lines decide what a target checks."""

import re
from collections import defaultdict
from collections.abc import Iterable

Lines = dict[str, list[str]]
"""By the target or variable that they define. Directives, such as `include` and `ifdef`, go under ""."""

_ASSIGNMENT = re.compile(r"(?:(?:export|override) +)*([\w.-]+) *[:?+!]*=")
_RULE = re.compile(r"((?:[^:=$]|\$[({][^)}]*[)}])+):")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)")
_FILE_NAME = re.compile(r"[\w./][\w./-]*\.\w+|-l\w+")
_ALWAYS = ("", "SHELL", ".SHELLFLAGS", "MAKEFLAGS", "GNUMAKEFLAGS", "PATH", ".IGNORE", ".ONESHELL")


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
    """The target, the steps that it leads to and the variables that they use. Not the rules for files."""
    found: Lines = {}
    todo = [target, *_ALWAYS]
    while todo:
        if (name := todo.pop()) not in found:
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
    """A rule that makes no file of its own name."""
    recipe = " ".join(line for line in lines.get(name, ()) if line.startswith("\t"))
    makes_it = "." in name or "$@" in recipe or re.search(rf"(-o|>) *{re.escape(name)}(\s|$)", recipe)
    is_phony = name in " ".join(lines.get(".PHONY", ())).split()
    return is_target(name, lines) and (is_phony or not makes_it)


def _extends(old: list[str], new: list[str]) -> bool:
    kept = len(new) >= len(old) and all(map(_only_adds_files, old, new))
    return kept and all(_is_addition(line) for line in new[len(old) :])


def _is_addition(line: str) -> bool:
    """A command after the others, or more files for a list."""
    _, appends, words = line.partition("+=")
    return line.startswith("\t") or (bool(appends) and all(map(_FILE_NAME.fullmatch, words.split())))


def _only_adds_files(old: str, new: str) -> bool:
    """Or prerequisites, in the first line of a rule."""
    is_rule = not (old.startswith("\t") or _ASSIGNMENT.match(old)) and ":" in old
    wanted, words = old.split(), new.split()
    for at, word in enumerate(words):
        # The first word of a command or of a value may be the program.
        is_first = not at or words[at - 1].endswith("=")
        if wanted[:1] == [word]:
            del wanted[0]
        elif is_first or not (_FILE_NAME.fullmatch(word) or (is_rule and re.fullmatch(r"[\w./-]+", word))):
            return False
    return not wanted
