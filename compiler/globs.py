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
"""Says whether a path of the repository is a folder. Returns None for a path that is not there."""
Segments = tuple[str, ...]


def parents(path: str) -> Iterator[str]:
    """Yields the folders above a path, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path


def within(path: str, places: Collection[str]) -> bool:
    """Whether the path is one of these places, or is inside one."""
    return path in places or any(folder in places for folder in parents(path))


def problem(pattern: str) -> str | None:
    """Returns a sentence that says why this cannot be a pattern, or None if it can."""
    if len(pattern) > MAX_LENGTH:
        return f"the path '{pattern[:40]}...' is longer than {MAX_LENGTH} characters"
    if re.search(r"[\0-\x08\n-\x1f]", pattern):
        return f"the path {pattern!r} holds a control character"
    try:
        paths = _expand_braces(pattern)
    except ValueError as error:
        return str(error)
    for path in paths:
        if reason := _path_problem(path):
            return f"the path '{pattern}' {reason}"
    return None


def _path_problem(path: str) -> str | None:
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
    """Returns the plain globs that these patterns stand for. The patterns must have no `problem`."""
    globs: list[str] = []
    for pattern in patterns:
        globs += [_to_plain_glob(path, is_folder) for path in _expand_braces(pattern)]
    return tuple(dict.fromkeys(globs))


def _expand_braces(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]
    done: list[str] = []
    pending, seen = [pattern], {pattern}
    while pending:
        text = pending.pop()
        group = _BRACES.search(text)
        if not group:
            done.append(text.translate(_SHOW))
            continue
        options = group[1].split(",") if "," in group[1] else [group[0].translate(_HIDE)]
        expanded = dict.fromkeys(text[: group.start()] + each + text[group.end() :] for each in options)
        pending += [each for each in reversed(expanded) if each not in seen]
        seen.update(expanded)
        if len(done) + len(pending) > MAX_EXPANSIONS:
            raise ValueError(f"the braces in '{pattern}' give more than {MAX_EXPANSIONS} paths; use `*`")
    return done


def _to_plain_glob(pattern: str, is_folder: IsFolder) -> str:
    path = "/".join(segment for segment in pattern.split("/") if segment not in ("", "."))
    if not path:
        return "**"
    is_directory = pattern.endswith("/") or ("*" not in path and _means_folder(path, is_folder))
    if is_directory and path.rpartition("/")[2] != "**":
        return f"{path}/**"
    return path


def _means_folder(path: str, is_folder: IsFolder) -> bool:
    """A path that does not exist yet is taken for a folder if it has no extension."""
    found = is_folder(path)
    if found is None:
        return not posixpath.splitext(path)[1]
    return found


def matches(globs: tuple[str, ...], path: str) -> bool:
    literals, wildcards = _partition(globs)
    segments = path.split("/")
    return path in literals or any(_segments_match(glob, segments) for glob in wildcards)


@lru_cache(maxsize=8192)
def _partition(globs: tuple[str, ...]) -> tuple[dict[str, None], tuple[Segments, ...]]:
    """Separates the globs without a wildcard, which need only a lookup, from the others."""
    literals = dict.fromkeys(glob for glob in globs if "*" not in glob)
    return literals, tuple(tuple(glob.split("/")) for glob in globs if "*" in glob)


def _segments_match(glob: Segments, path: Sequence[str]) -> bool:
    """On a mismatch the latest `**` takes one more segment; an earlier one never needs to."""
    at = taken = 0
    retry: tuple[int, int] | None = None
    while taken < len(path):
        if at < len(glob) and glob[at] == "**":
            at += 1
            retry = (at, taken + 1)
        elif at < len(glob) and _name_matches(glob[at], path[taken]):
            at, taken = at + 1, taken + 1
        elif retry:
            at, taken = retry
            retry = (at, taken + 1)
        else:
            return False
    return all(segment == "**" for segment in glob[at:])


def _name_matches(pattern: str, name: str) -> bool:
    if "*" not in pattern:
        return pattern == name
    first, *middle, last = pattern.split("*")
    at, end = len(first), len(name) - len(last)
    for part in middle:
        found = name.find(part, at, end)
        if found < 0:
            return False
        at = found + len(part)
    return at <= end and name.startswith(first) and name.endswith(last)


@lru_cache(maxsize=8192)
def shared_path(*owners: tuple[str, ...]) -> str | None:
    """Returns a path that every owner matches, if there is one. Each owner is a union of plain globs."""
    parts = [_partition(owner) for owner in owners]
    for literals, _ in parts:
        for path in literals:
            if all(matches(owner, path) for owner in owners):
                return path
    # This search picks one glob of each owner in turn, and goes on while the picks still share a path.
    choices: list[tuple[Segments, ...]] = [()]
    while choices:
        chosen = choices.pop()
        shared = _shortest_shared_path(chosen)
        if shared and len(chosen) == len(owners):
            return shared
        if shared:
            _, next_globs = parts[len(chosen)]
            choices += [(*chosen, glob) for glob in reversed(next_globs)]
    return None


def _shortest_shared_path(globs: tuple[Segments, ...]) -> str | None:
    """Returns the shortest path that matches all the globs.

    This is a breadth-first search. A state is the position reached in each glob, and the path so far.
    """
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
        for index, segment in enumerate(ahead):
            if segment == "**":  # It may match no more segments.
                skipped = list(places)
                skipped[index] += 1
                queue.appendleft((tuple(skipped), path))
        if not all(ahead):
            continue
        if name := _shared_name([segment for segment in ahead if segment]):
            moved = [at if segment == "**" else at + 1 for at, segment in zip(places, ahead, strict=True)]
            queue.append((tuple(moved), f"{path}/{name}"))
    return None


def _shared_name(patterns: list[str]) -> str | None:
    """If any name fits them all, so does their longest start, every middle part, then their longest end."""
    name = next((pattern for pattern in patterns if "*" not in pattern), None)
    if name is None:
        parts = [pattern.split("*") for pattern in patterns]
        start = max((pieces[0] for pieces in parts), key=len, default="")
        end = max((pieces[-1] for pieces in parts), key=len, default="")
        middle = "".join("".join(pieces[1:-1]) for pieces in parts)
        name = f"{start}{middle}x{end}"
    return name if all(_name_matches(pattern, name) for pattern in patterns) else None
