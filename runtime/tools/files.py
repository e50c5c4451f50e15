"""The `files` set."""

from itertools import islice

from ...compiler.globs import expand, matches
from ..processes.masking import MASK, mask
from ..sandbox.run import run_sandboxed
from .errors import ToolError
from .rooted_files import RootedFiles
from .running import Recording
from .tool import LONGEST_RESULT, ToolUse, writes

_MOST_FILES = 500


def read_file(use: ToolUse, path: str, first_line: int = 1, lines: int = 2000) -> str:
    """Read a text file of the checkout. A long one comes in parts."""
    return page_of(use.checkout, path, first_line, lines)


def page_of(root: RootedFiles, path: str, first_line: int, lines: int) -> str:
    content = root.read(path)
    if b"\0" in content[:8000]:
        raise ToolError(f"{path} is not UTF-8 text.")
    every, start, room = content.splitlines(keepends=True), max(first_line, 1) - 1, LONGEST_RESULT - 200
    page: list[bytes] = []
    for line in every[start : start + max(lines, 1)]:
        if (room := room - len(line)) < 0 and page:
            break
        page.append(line)
    text, end = b"".join(page).decode(errors="replace"), start + len(page)
    if not page:
        return f"[The file has {len(every)} lines.]"
    return text if len(page) == len(every) else f"{text}\n[Lines {start + 1} to {end} of {len(every)}.]"


def list_files(use: ToolUse, path: str = ".", pattern: str = "**") -> str:
    """List the files beneath a folder of the checkout. `pattern` is a glob, such as `src/**/*.ts`."""
    globs = expand([pattern if "/" in pattern else f"**/{pattern}"], lambda _: None)
    found = list(islice((it for it in use.checkout.walk(path) if matches(globs, it)), _MOST_FILES + 1))
    if len(found) > _MOST_FILES:
        found[-1] = "[There are more. Narrow the path or the pattern.]"
    return "\n".join(found) or "There are none."


async def search_files(use: ToolUse, pattern: str, path: str = ".", ignore_case: bool = False) -> str:
    """Find the lines that match an extended regular expression, in a file or folder of the checkout."""
    # In a process of its own, a pattern that takes for ever can be stopped.
    search = ("git", "--literal-pathspecs", "-c", "core.quotePath=false", "grep", "--no-index", "--no-color")
    options = ("--exclude-standard", "-IEni" if ignore_case else "-IEn", "-e", pattern)
    recording, command = (
        Recording(use.call.context),
        (*search, *options, "--", str(use.checkout.locate(path))),
    )
    failure = await run_sandboxed(command, recording.context, {}, timeout=60)
    if failure and failure.detail != "It exited with status 1.":
        raise ToolError(recording.text)
    return "Nothing matches." if failure else recording.text


@writes
def write_file(use: ToolUse, path: str, content: str) -> str:
    """Create or replace a text file of the checkout. Its folders are made as needed."""
    if MASK in content and _holds_a_secret(use.checkout, path):
        raise ToolError(f"{MASK} stands for a secret in {path}, which this would destroy. Use patch_file.")
    return use.checkout.write(path, content.encode())


@writes
def patch_file(use: ToolUse, path: str, old: str, new: str, replace_all: bool = False) -> str:
    """Replace the exact text `old` with `new` in a file. It must occur once, unless `replace_all` is true."""
    content, before, after = use.checkout.read(path), old.encode(), new.encode()
    if b"\r\n" in content and content.count(b"\r\n") == content.count(b"\n"):
        before, after = (each.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for each in (before, after))
    if not (before and (count := content.count(before))):
        raise ToolError(f"`old` does not occur in {path}. Read the file, and copy the text exactly.")
    if count > 1 and not replace_all:
        raise ToolError(f"`old` occurs {count} times in {path}. Give more of the text around it.")
    return use.checkout.write(path, content.replace(before, after))


@writes
def delete_file(use: ToolUse, path: str) -> str:
    """Delete one file of the checkout."""
    return use.checkout.delete(path)


def _holds_a_secret(root: RootedFiles, path: str) -> bool:
    try:
        text = root.read(path).decode(errors="replace")
    except FileNotFoundError:
        return False
    return mask(text) != text
