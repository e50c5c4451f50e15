"""Git, which prints files that no operand names and runs programs that its settings name."""

import os
import re
from collections.abc import Sequence
from copy import copy

from ...runtime.git.command import Git, line_joined
from ...runtime.git.untracked import PRIVATE_KEY
from .arguments import Arguments, Match, parse
from .errors import require
from .programs import GIT
from .working_directory import WorkingDirectory, has_secret_name

_MOST_BYTES = 4_000_000
_DOES_MORE = re.compile(
    r"core\.(fsmonitor|worktree)|diff\.(external|submodule|.+\.(command|textconv))|filter\.(?!lfs\.).+"
    r"|log\.showsignature|extensions\.partialclone|remote\..+\.promisor"
)
_PATCH = {"-p", "--patch", "-U", "--unified", "--word-diff"}
_SILENT = {"-s", "--no-patch", "--name-only", "--name-status", "--quiet"}
_SUMMARY = {"--stat", "--shortstat", "--numstat", "--summary", *_SILENT}
_COUNT = re.compile("(?:-n ?|--max-count=|-)([0-9]+)")
_LOGIN = re.compile(r"https?://\S*[@?]", re.IGNORECASE)
_RAW_ROW = re.compile(r":+(?:\d{6} )+((?:[0-9a-f]+ )+)(?:[RC]\d+\0([^\0]*)|\w+)\0([^\0]*)")


def require_git_read_only(words: Sequence[str], cwd: WorkingDirectory) -> None:
    if words[:1] == ["--no-pager"]:
        return require_git_read_only(words[1:], cwd)
    if words[:1] == ["-C"] and words[1:] and not isinstance(words[1], Match):
        there = copy(cwd)
        there.enter(words[1])
        return require_git_read_only(words[2:], there)
    require(not any(isinstance(word, Match) for word in words), "git is asked about other paths than it gets")
    command, *rest = [pair, *words[2:]] if (pair := " ".join(words[:2])) in GIT else words
    require(command in GIT and " " not in words[0], "a git command that may do more")
    require(not any("%G" in word for word in rest), "checking a signature runs gpg")
    given, git = parse(GIT[command], rest), _own_repository(cwd)
    kind = GIT[command].operands
    require(kind != "none" or not given.operands, "an operand makes a branch or a tag")
    require(kind != "file" or len(given.operands) == 1, "an earlier version of the file")
    require(command != "remote" or not _LOGIN.search(git.line("remote", "-v")), "an address with a login")
    if kind == "search":
        return _check_search(git, given, cwd)
    for operand in given.operands:
        (cwd.read if kind == "file" else cwd.locate)(operand)
    return _check_changes(git, words, given, cwd) if kind == "changes" else None


def listed_by(words: Sequence[str], cwd: WorkingDirectory) -> list[str]:
    """The paths that `git ls-files` prints."""
    paths = _own_repository(cwd).fields("ls-files", *words)
    require(all(re.fullmatch("(?!-)[ -~]+", path) for path in paths), "a name that git quotes, or an option")
    return paths


def _own_repository(cwd: WorkingDirectory) -> Git:
    """A folder of the project can pose as a repository, with settings of its author's choosing."""
    between = (it for it in (cwd.cwd, *cwd.cwd.parents) if cwd.root in it.parents)
    require(
        not any((it / name).exists() for it in between for name in (".git", "HEAD")), "another repository"
    )
    require((cwd.root / ".git").exists() and "GIT_EXTERNAL_DIFF" not in os.environ, "no plain repository")
    git = Git(cwd.cwd)
    fields = git.fields("config", "--list", "--show-scope")
    hooks = [cwd.root / ".git/hooks"]
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        name, _, value = setting.partition("\n")
        hooks += [cwd.root / value] if name == "core.hookspath" else []
        # The user's own settings are trusted, as their shell's are.
        require(scope not in ("local", "worktree") or not _DOES_MORE.fullmatch(name), name)
    require(not any((it / "post-index-change").exists() for it in hooks), "`git status` runs that hook")
    return git


def _check_search(git: Git, given: Arguments, cwd: WorkingDirectory) -> None:
    """It reads the tracked files, or with a revision among its operands, those of a commit."""
    paths = given.operands if "-e" in given.options else given.operands[1:]
    require(not paths or git.attempt("rev-parse", "-q", "--verify", paths[0]).returncode, "a revision")
    require(all(cwd.locate(it).exists() or "*" in it for it in paths), "perhaps a revision")
    for path in git.fields("ls-files", "--recurse-submodules", "--", *paths):
        cwd.read(path)


def _check_changes(git: Git, words: Sequence[str], given: Arguments, cwd: WorkingDirectory) -> None:
    """Asks git which versions of which files the command would print."""
    command, *rest = words
    blobs = _named_blobs(git, given.operands)
    asks_for_patch = given.options & _PATCH
    require(not (asks_for_patch and given.options & _SILENT), "versions of git differ on which wins")
    if asks_for_patch or (command != "log" and not given.options & _SUMMARY):
        require(_is_brief(command, rest, given), "too many commits to check in a moment")
        listing = git.line(command, "--raw", "-z", "--no-abbrev", "--no-relative", "--no-ext-diff", *rest)
        for ids, *paths in _RAW_ROW.findall(listing):
            for path in filter(None, paths):
                cwd.read(str(cwd.root / path))
            blobs += [id for id in ids.split() if id.strip("0")]
    if blobs:
        _require_no_key(git, blobs)


def _named_blobs(git: Git, operands: list[str]) -> list[str]:
    """Those of the form COMMIT:PATH. A bare id of a blob or a tree hides what the file is called."""
    if not operands:
        return []
    require(not any(re.search(r"^:|\n|\{.*:", it) for it in operands), "an unusual revision")
    require(not any(has_secret_name(it.replace(":", "/")) for it in operands), "a secret")
    revisions = [side for it in operands for side in re.split(r"\.\.\.?", it.partition(":")[0])]
    kinds = git.line(
        "cat-file", "--batch-check=%(objecttype)", stdin=line_joined(f"{it}^{{}}" for it in revisions)
    )
    require(not {"blob", "tree"} & set(kinds.split("\n")), "an object without a name")
    return [it for it in operands if ":" in it]


def _is_brief(command: str, words: Sequence[str], given: Arguments) -> bool:
    is_counted = given.options & {"-#", "-n", "--max-count"}
    if command == "log" or is_counted:
        counts = [int(it) for it in _COUNT.findall(" ".join(words))]
        return bool(is_counted) and max(counts, default=99) <= 20
    return command == "diff" or not any(".." in it or it.startswith("^") for it in given.operands)


def _require_no_key(git: Git, blobs: list[str]) -> None:
    sizes = git.line("cat-file", "--batch-check=%(objectsize)", stdin=line_joined(blobs)).split("\n")
    require(sum(int(it) for it in sizes if it.isdecimal()) <= _MOST_BYTES, "too much to check in a moment")
    require(not PRIVATE_KEY.search(git.run("cat-file", "--batch", stdin=line_joined(blobs))), "a private key")
