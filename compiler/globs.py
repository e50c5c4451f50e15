"""The language of `owns`: patterns become plain globs, which are matched and intersected exactly.

A plain glob has two wildcards: `*` within a segment, and a whole segment `**`, which stands for any
number of segments. Nothing here backtracks.
"""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache

MAX_EXPANSIONS = 1024
MAX_LENGTH = 4096
_BRACES = re.compile(r"\{([^{}]*)\}")
_ABSOLUTE = re.compile(r"/|~/|~$|[A-Za-z]:[/\\]")
# No pattern holds these control characters, so they can stand for braces that offer no choice.
_HIDE, _SHOW = str.maketrans("{}", "\1\2"), str.maketrans("\1\2", "{}")

IsFolder = Callable[[str], bool | None]
Segments = tuple[str, ...]


def parents(path: str) -> Iterator[str]:
    """The folders above a path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def within(path: str, places: Collection[str]) -> bool:
    return path in places or any(folder in places for folder in parents(path))


def problem(pattern: str) -> str | None:
    """Why this cannot be a pattern, in a sentence that names it."""
    if len(pattern) > MAX_LENGTH:
        return f"the path '{pattern[:40]}...' is longer than {MAX_LENGTH} characters"
    if re.search(r"[\0-\x08\n-\x1f]", pattern):
        return f"the path {pattern!r} holds a control character"
    try:
        fault = next(filter(None, map(_fault, _choices(pattern))), None)
    except ValueError as error:
        return str(error)
    return fault and f"the path '{pattern}' {fault}"


def _fault(path: str) -> str | None:
    if not path.strip():
        return "is empty; write `**` for the whole repository"
    if _ABSOLUTE.match(path):
        return "is absolute; write it from the repository's root, as in src/app.py"
    if ".." in path.split("/"):
        return "holds `..`, which can lead outside the repository; write it from the repository's root"
    if ".git" in path.lower().split("/"):
        return "is inside .git, which no task may change"
    return None


def expand(patterns: Iterable[str], is_folder: IsFolder) -> tuple[str, ...]:
    """Plain globs for patterns without a `problem`. `is_folder` gives None for a path that is not there."""
    return tuple(dict.fromkeys(_plain(path, is_folder) for each in patterns for path in _choices(each)))


def _choices(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    done: list[str] = []
    todo, seen = [pattern], {pattern}
    while todo:
        text = todo.pop()
        if not (group := _BRACES.search(text)):
            done.append(text.translate(_SHOW))
            continue
        options = group[1].split(",") if "," in group[1] else [group[0].translate(_HIDE)]
        spelt = dict.fromkeys(text[: group.start()] + each + text[group.end() :] for each in options)
        todo += [each for each in reversed(spelt) if each not in seen]
        seen.update(spelt)
        if len(done) + len(todo) > MAX_EXPANSIONS:
            raise ValueError(f"the braces in '{pattern}' give more than {MAX_EXPANSIONS} paths; use `*`")
    return done


def _plain(pattern: str, is_folder: IsFolder) -> str:
    path = "/".join(segment for segment in pattern.split("/") if segment not in ("", "."))
    if not path:
        return "**"
    covers = pattern.endswith("/") or ("*" not in path and _is_a_place(path, is_folder))
    return f"{path}/**" if covers and path.rpartition("/")[2] != "**" else path


def _is_a_place(path: str, is_folder: IsFolder) -> bool:
    found = is_folder(path)
    return not posixpath.splitext(path)[1] if found is None else found


def matches(globs: tuple[str, ...], path: str) -> bool:
    literals, wild = _sorted_out(globs)
    segments = path.split("/")
    return path in literals or any(_fits(glob, segments) for glob in wild)


@lru_cache(maxsize=8192)
def _sorted_out(globs: tuple[str, ...]) -> tuple[dict[str, None], tuple[Segments, ...]]:
    literals = dict.fromkeys(glob for glob in globs if "*" not in glob)
    return literals, tuple(tuple(glob.split("/")) for glob in globs if "*" in glob)


def _fits(glob: Segments, path: Sequence[str]) -> bool:
    """On a mismatch the latest `**` takes one more segment; an earlier one never needs to."""
    at = taken = 0
    retry: tuple[int, int] | None = None
    while taken < len(path):
        if at < len(glob) and glob[at] == "**":
            at += 1
            retry = (at, taken + 1)
        elif at < len(glob) and _name_fits(glob[at], path[taken]):
            at, taken = at + 1, taken + 1
        elif retry:
            at, taken = retry
            retry = (at, taken + 1)
        else:
            return False
    return all(segment == "**" for segment in glob[at:])


def _name_fits(pattern: str, name: str) -> bool:
    if "*" not in pattern:
        return pattern == name
    first, *middle, last = pattern.split("*")
    at, end = len(first), len(name) - len(last)
    for part in middle:
        if (found := name.find(part, at, end)) < 0:
            return False
        at = found + len(part)
    return at <= end and name.startswith(first) and name.endswith(last)


@lru_cache(maxsize=8192)
def shared_path(*owners: tuple[str, ...]) -> str | None:
    """A path that every owner matches, if there is one. Each owner is a union of plain globs."""
    parts = [_sorted_out(owner) for owner in owners]
    for path in (path for literals, _ in parts for path in literals):
        if all(matches(owner, path) for owner in owners):
            return path
    choices: list[tuple[Segments, ...]] = [()]
    while choices:
        chosen = choices.pop()
        if (shared := _meet(chosen)) and len(chosen) == len(owners):
            return shared
        if shared:
            choices += [(*chosen, glob) for glob in reversed(parts[len(chosen)][1])]
    return None


def _meet(globs: tuple[Segments, ...]) -> str | None:
    """The shortest path that fits all the globs: a search over how far each has been read."""
    queue = deque([((0,) * len(globs), "")])
    seen: set[tuple[tuple[int, ...], bool]] = set()
    while queue:
        places, path = queue.popleft()
        if (places, not path) in seen:
            continue
        seen.add((places, not path))
        ahead = [glob[at] if at < len(glob) else None for glob, at in zip(globs, places, strict=True)]
        if path and not any(ahead):
            return path[1:]
        for n in (n for n, segment in enumerate(ahead) if segment == "**"):
            queue.appendleft(((*places[:n], places[n] + 1, *places[n + 1 :]), path))
        if all(ahead) and (name := _shared_name([segment for segment in ahead if segment])):
            moved = tuple(at + (segment != "**") for at, segment in zip(places, ahead, strict=True))
            queue.append((moved, f"{path}/{name}"))
    return None


def _shared_name(patterns: list[str]) -> str | None:
    """If any name fits them all, so does their longest start, every middle part, then their longest end."""
    name = next((pattern for pattern in patterns if "*" not in pattern), None)
    if name is None:
        parts = [pattern.split("*") for pattern in patterns]
        start, end = (max((each[side] for each in parts), key=len, default="") for side in (0, -1))
        name = f"{start}{''.join(part for each in parts for part in each[1:-1])}x{end}"
    return name if all(_name_fits(pattern, name) for pattern in patterns) else None
