"""Checks git commands. Git prints files that no operand names, and runs programs that its settings name."""

import os
import re
from collections.abc import Sequence
from copy import copy

from ...runtime.git.command import Git, line_joined
from ...runtime.git.secret_files import PRIVATE_KEY
from .arguments import Arguments, Match, parse
from .errors import require
from .programs import GIT
from .working_directory import WorkingDirectory, has_secret_name

_MAX_BYTES = 4_000_000
_UNSAFE_SETTINGS = re.compile(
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
        require_git_read_only(words[1:], cwd)
    elif words[:1] == ["-C"] and words[1:] and not isinstance(words[1], Match):
        other_cwd = copy(cwd)
        other_cwd.enter(words[1])
        require_git_read_only(words[2:], other_cwd)
    else:
        _check_subcommand(words, cwd)


def _check_subcommand(words: Sequence[str], cwd: WorkingDirectory) -> None:
    require(not any(isinstance(word, Match) for word in words), "git is asked about other paths than it gets")
    two_words = " ".join(words[:2])
    if two_words in GIT:
        command, rest = two_words, words[2:]
    else:
        command, rest = words[0], words[1:]
    require(command in GIT and " " not in words[0], "a git command that may do more")
    require(not any("%G" in word for word in rest), "checking a signature runs gpg")
    given = parse(GIT[command], rest)
    git = _own_repository(cwd)
    kind = GIT[command].operands
    if kind == "none":
        require(not given.operands, "an operand makes a branch or a tag")
    if command == "remote":
        require(not _LOGIN.search(git.line("remote", "-v")), "an address with a login")
    if kind == "search":
        _check_search(git, given, cwd)
    elif kind == "file":
        require(len(given.operands) == 1, "an earlier version of the file")
        cwd.read(given.operands[0])
    else:
        for operand in given.operands:
            cwd.locate(operand)
        if kind == "changes":
            _check_changes(git, words, given, cwd)


def listed_by(words: Sequence[str], cwd: WorkingDirectory) -> list[str]:
    """Returns the paths that `git ls-files` prints."""
    paths = _own_repository(cwd).fields("ls-files", *words)
    require(all(re.fullmatch("(?!-)[ -~]+", path) for path in paths), "a name that git quotes, or an option")
    return paths


def _own_repository(cwd: WorkingDirectory) -> Git:
    """Returns git for the project's own repository, after checking its settings and hooks.

    A folder inside the project could pose as a repository, with settings that its author chose.
    """
    for folder in (cwd.cwd, *cwd.cwd.parents):
        if cwd.root in folder.parents:
            require(not (folder / ".git").exists() and not (folder / "HEAD").exists(), "another repository")
    require((cwd.root / ".git").exists() and "GIT_EXTERNAL_DIFF" not in os.environ, "no plain repository")
    git = Git(cwd.cwd)
    fields = git.fields("config", "--list", "--show-scope")
    hooks = [cwd.root / ".git/hooks"]
    for scope, setting in zip(fields[::2], fields[1::2], strict=True):
        name, _, value = setting.partition("\n")
        if name == "core.hookspath":
            hooks.append(cwd.root / value)
        # The user's global settings are trusted, as their shell's are.
        if scope in ("local", "worktree"):
            require(not _UNSAFE_SETTINGS.fullmatch(name), name)
    for folder in hooks:
        require(not (folder / "post-index-change").exists(), "`git status` runs that hook")
    return git


def _check_search(git: Git, given: Arguments, cwd: WorkingDirectory) -> None:
    """`git grep` reads the tracked files. With a revision it would read a commit's, so that is rejected."""
    paths = given.operands if "-e" in given.options else given.operands[1:]
    require(not paths or git.attempt("rev-parse", "-q", "--verify", paths[0]).returncode, "a revision")
    require(all(cwd.locate(path).exists() or "*" in path for path in paths), "perhaps a revision")
    for path in git.fields("ls-files", "--recurse-submodules", "--", *paths):
        cwd.read(path)


def _check_changes(git: Git, words: Sequence[str], given: Arguments, cwd: WorkingDirectory) -> None:
    """Asks git which versions of which files the command would print."""
    command, *rest = words
    blobs = _named_blobs(git, given.operands)
    asks_for_patch = given.options & _PATCH
    require(not (asks_for_patch and given.options & _SILENT), "versions of git differ on which wins")
    if asks_for_patch or (command != "log" and not given.options & _SUMMARY):
        require(_shows_few_commits(command, rest, given), "too many commits to check in a moment")
        listing = git.line(command, "--raw", "-z", "--no-abbrev", "--no-relative", "--no-ext-diff", *rest)
        for ids, *paths in _RAW_ROW.findall(listing):
            for path in filter(None, paths):  # The first path is empty unless the file was renamed or copied.
                cwd.read(str(cwd.root / path))
            blobs += [id for id in ids.split() if id.strip("0")]
    if blobs:
        _require_no_key(git, blobs)


def _named_blobs(git: Git, operands: list[str]) -> list[str]:
    """Returns the operands of the form COMMIT:PATH.

    The bare id of a blob or a tree is rejected, because it hides the name of the file.
    """
    if not operands:
        return []
    revisions: list[str] = []
    for operand in operands:
        require(not re.search(r"^:|\n|\{.*:", operand), "an unusual revision")
        require(not has_secret_name(operand.replace(":", "/")), "a secret")
        revisions += re.split(r"\.\.\.?", operand.partition(":")[0])
    peeled = line_joined(f"{revision}^{{}}" for revision in revisions)
    kinds = git.line("cat-file", "--batch-check=%(objecttype)", stdin=peeled)
    require(not {"blob", "tree"} & set(kinds.split("\n")), "an object without a name")
    return [operand for operand in operands if ":" in operand]


def _shows_few_commits(command: str, words: Sequence[str], given: Arguments) -> bool:
    is_counted = given.options & {"-#", "-n", "--max-count"}
    if command == "log" or is_counted:
        counts = [int(number) for number in _COUNT.findall(" ".join(words))]
        return bool(is_counted) and max(counts, default=99) <= 20
    has_range = any(".." in operand or operand.startswith("^") for operand in given.operands)
    return command == "diff" or not has_range


def _require_no_key(git: Git, blobs: list[str]) -> None:
    sizes = git.line("cat-file", "--batch-check=%(objectsize)", stdin=line_joined(blobs)).split("\n")
    total = sum(int(size) for size in sizes if size.isdecimal())
    require(total <= _MAX_BYTES, "too much to check in a moment")
    require(not PRIVATE_KEY.search(git.run("cat-file", "--batch", stdin=line_joined(blobs))), "a private key")
