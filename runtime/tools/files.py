"""The `files` tool set: reads, searches and changes the files of the checkout."""

from itertools import islice

from ...compiler.globs import expand, matches
from ..processes.masking import MASK, mask
from ..sandbox.run import run_sandboxed
from .errors import ToolError
from .rooted_files import RootedFiles
from .run_command import Recording
from .tool import PAGE_LENGTH, ToolUse, writes

_MAX_FILES = 500


def read_file(use: ToolUse, path: str, first_line: int = 1, lines: int = 2000) -> str:
    """Read a text file of the checkout. A long one comes in parts."""
    return read_lines(use.checkout, path, first_line, lines)


def read_lines(root: RootedFiles, path: str, first_line: int, lines: int) -> str:
    """Returns as many of the requested lines as fit in a tool's result, and always at least one."""
    content = root.read(path)
    if b"\0" in content[:8000]:
        raise ToolError(f"{path} is not UTF-8 text.")
    all_lines = content.splitlines(keepends=True)
    start = max(first_line, 1) - 1
    bytes_left = PAGE_LENGTH
    page: list[bytes] = []
    for line in all_lines[start : start + max(lines, 1)]:
        bytes_left -= len(line)
        if bytes_left < 0 and page:
            break
        page.append(line)
    if not page:
        return f"[The file has {len(all_lines)} lines.]"
    text = b"".join(page).decode(errors="replace")
    if len(page) == len(all_lines):
        return text
    return f"{text}\n[Lines {start + 1} to {start + len(page)} of {len(all_lines)}.]"


def list_files(use: ToolUse, path: str = ".", pattern: str = "**") -> str:
    """List the files beneath a folder of the checkout. `pattern` is a glob, such as `src/**/*.ts`."""
    globs = expand([pattern if "/" in pattern else f"**/{pattern}"], lambda _: None)
    matching = (name for name in use.checkout.walk(path) if matches(globs, name))
    found = list(islice(matching, _MAX_FILES + 1))
    if len(found) > _MAX_FILES:
        found[-1] = "[There are more. Narrow the path or the pattern.]"
    return "\n".join(found) or "There are none."


async def search_files(use: ToolUse, pattern: str, path: str = ".", ignore_case: bool = False) -> str:
    """Find the lines that match an extended regular expression, in a file or folder of the checkout."""
    # The search runs in another process, so that a pattern that takes forever can be stopped.
    search = ("git", "--literal-pathspecs", "-c", "core.quotePath=false", "grep", "--no-index", "--no-color")
    options = ("--exclude-standard", "-IEni" if ignore_case else "-IEn", "-e", pattern)
    command = (*search, *options, "--", str(use.checkout.locate(path)))
    recording = Recording(use.call.context)
    failure = await run_sandboxed(command, recording.context, {}, timeout=60)
    # `git grep` exits with status 1 when nothing matches.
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
    content = use.checkout.read(path)
    before, after = old.encode(), new.encode()
    # Models write plain newlines, even for a file in which every line ends with CRLF.
    if b"\r\n" in content and content.count(b"\r\n") == content.count(b"\n"):
        before, after = _with_crlf(before), _with_crlf(after)
    count = content.count(before)
    if not before or count == 0:
        raise ToolError(f"`old` does not occur in {path}. Read the file, and copy the text exactly.")
    if count > 1 and not replace_all:
        raise ToolError(f"`old` occurs {count} times in {path}. Give more of the text around it.")
    return use.checkout.write(path, content.replace(before, after))


@writes
def delete_file(use: ToolUse, path: str) -> str:
    """Delete one file of the checkout."""
    return use.checkout.delete(path)


def _with_crlf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def _holds_a_secret(root: RootedFiles, path: str) -> bool:
    try:
        text = root.read(path).decode(errors="replace")
    except FileNotFoundError:
        return False
    return mask(text) != text
