"""libyaml's errors, put at their cause and given a remedy."""

import re
from typing import Any


def explained(error: Any, text: str) -> tuple[str, tuple[int, int]]:
    """The message, and its line and column from 0."""
    unclosed = "quoted scalar" in (error.context or "") and "escape" not in error.problem
    unclosed = unclosed or "simple key" in (error.context or "")
    lines = text.splitlines()
    mark = error.context_mark if unclosed or error.problem_mark.line >= len(lines) else error.problem_mark
    mark = mark or error.problem_mark
    for number in range(max(0, mark.line - 1), min(mark.line + 1, len(lines))):
        if odd := re.match(r"[ -]*[\w-]*[:-](?=[^\S \t])", lines[number]):
            message = "this is a no-break or wide space; YAML needs an ordinary one here"
            return message, (number, odd.end())
    line = "".join(lines[mark.line : mark.line + 1])
    message = f"this is not YAML: {error.problem}{_remedy(error.problem, line, mark.column)}"
    return message, (mark.line, mark.column)


def _remedy(problem: str, line: str, column: int) -> str:
    if re.match(r" *\t", line):
        return "; indent with spaces, not a tab"
    if re.match(r" *[^\S ]", line):
        return "; indent with ordinary spaces, not no-break or wide ones"
    if line.startswith("```"):
        return "; remove the Markdown fence around the YAML"
    if re.match(r"<{7}|={7}|>{7}", line):
        return "; resolve the merge conflict"
    if "{{" in line[: column + 2] and "escape" not in problem:
        return "; put text that holds {{ in quotes"
    if "mapping values" in problem:
        return "; put text that holds `: ` in quotes, or check the indentation"
    if "escape" in problem:
        return "; put text that holds a backslash in single quotes"
    if "alphabetic or numeric" in problem or "cannot start any token" in problem:
        return "; put text that starts with a sign such as * or @ in quotes"
    return "; check the indentation, quotes and brackets here and just before"
