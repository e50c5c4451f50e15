"""Everything that a language can declare. Each field has a default, so a language sets only what it needs.

Three notations recur:

- A *glob* matches a file's name, without its folder, as `fnmatch` does: `*.gradle`.
- A *regex* is a regular expression.
- A *location* is a path that starts with `~/` or with a variable: `~/.cargo`, `$XDG_CONFIG_HOME/go/env`.
  It is ignored if the variable is not set. The XDG variables have their usual defaults.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from ...compiler.errors import UserError
    from ..context.job_context import JobContext
    from ..model.jobs import CheckCommand
    from .toolkit.report import Report
    from .toolkit.tree import Found, Tree

BUILD_FOLDER = ".teamwright-build"
"""The folder of a checkout that takes redirected build output. It is litter, so it is never in a change."""
EACH_FOLDER = r"[^./][^/]*/"
"""A value for `Cache.linked` that links each folder at the top of the cache, except hidden ones."""
PATH_KEY = r"""\bpath\s*(?:=>|=|:)\s*["']([^"']+)"""
"""A regex for `Ecosystem.path_dependencies` that matches `path = "../lib"` and `path: '../lib'`."""


class Installer(Struct, frozen=True, kw_only=True):
    """A package manager. A folder uses it if the lock file lies beside the language's manifest."""

    lock_file: str
    relock: str
    """A shell command that updates the lock file to match the manifests, and upgrades nothing.

    Its first word must be the package manager's program. Without such a command, give its plain install.
    """
    install: str = ""
    """A shell command that installs from the lock file. It is empty if the build fetches what it needs."""
    requires: tuple[str, ...] = ()
    """Further files that must exist, to tell two package managers with the same lock file apart."""
    unless: tuple[str, ...] = ()
    """Files that show that the project builds without this package manager."""
    other_manifests: tuple[str, ...] = ()
    """The names of further files that the lock file is made from."""


class Cache(Struct, frozen=True, kw_only=True):
    """A package cache. Sandboxed code gets one of the run's own, which is filled from the user's.

    The tool must find it through one of `variables`, or through XDG_CACHE_HOME. A tool with a fixed cache
    folder can only read the user's, unless the team lists that folder in `workspace.writable`.
    """

    name: str
    """Its folder among the run's caches. For a tool that follows XDG_CACHE_HOME, use its usual name there."""
    variables: tuple[str, ...] = ()
    """The variables that name the user's cache. We set them to the run's cache."""
    only_if_set: tuple[str, ...] = ()
    """Like `variables`, but we set them only if the user has, because they change what the tool does."""
    defaults: tuple[str, ...] = ()
    """Other locations of the user's cache. The default is `name` in the platform's cache folder."""
    files: tuple[str, ...] | None = None
    """Globs. The cache is filled if the repository has such a file. With None, it is always filled."""
    words: tuple[str, ...] = ()
    """The cache is also filled when a command contains one of these words, in lower-case letters."""
    parts: tuple[str, ...] = ("",)
    """The paths to take from the user's cache. The default takes all of it, and `()` takes nothing."""
    parts_if_large: Callable[[Sequence[Path]], Collection[str]] | None = None
    """Returns the paths to take instead from a large cache, given the project's manifests and lock files."""
    linked: str = r".*[^/]"
    """A regex for the entries that the tool never rewrites. They are linked, and the rest is copied.

    The path of a folder ends in a slash. The default links every file.
    """
    skipped: str = ""
    """A regex for the entries to leave out."""
    unneeded: Callable[[Path, Sequence[Path]], Collection[str]] | None = None
    """Returns further entries to leave out, given the user's cache and the project's manifests and locks."""
    settings: tuple[str, ...] = ()
    """The tool's settings files inside the cache folder. They are copied without logins."""
    more_variables: Callable[[Path], dict[str, str]] | None = None
    """Returns further variables to set, given the run's cache."""
    variables_once_filled: Callable[[Path], dict[str, str]] | None = None
    """Like `more_variables`, but only for runs that have filled this cache."""


class OutputVariable(Struct, frozen=True):
    """A variable that tells a tool where to write. If the user's value is a shared folder, we replace it."""

    name: str
    place: str
    """The path to use instead, from the checkout's root."""
    programs: str | None = None
    """The folder beneath it, or ".", where the tool installs programs. That folder goes first on PATH."""
    is_fixed: bool = False
    """Use `place` even if the user's value lies inside the repository."""


class PinnedFiles(Struct, frozen=True):
    texts: dict[str, str]
    """What each file must hold while the command runs."""
    note: str = ""
    """What to add to the command's output if it fails."""


class Ecosystem(Struct, frozen=True, kw_only=True):
    # Commands and their results.

    find_commands: Callable[[Tree], Found] | None = None
    """Yields the repository's commands, such as `("tests", CheckCommand(command=("go", "test"), tool="go"))`.

    A command with no `probe` gets one that looks for its program.
    """
    reports: Mapping[str, Callable[[CheckCommand, JobContext], Report]] = {}
    """For each `CheckCommand.tool`, the `Report` subclass that reads its results test by test."""
    second_run: Callable[[CheckCommand, JobContext], Report | None] | None = None
    """Returns a report for running a red command again, if a failed test could hide another failure."""
    pin: Callable[[CheckCommand, dict[str, str]], PinnedFiles | None] | None = None
    """Decides how much of an agent's edit to `CheckCommand.pinned` stays, given the files' current texts.

    It returns None for another language's command. By default, the base's files are put back whole.
    """
    adapt_command: Callable[[CheckCommand, JobContext], CheckCommand] | None = None
    """Adjusts a command to the checkout that it is about to run in. It sees every language's commands."""
    test_commands: tuple[str, ...] = ()
    """Regexes for the start of a test command. A gate's own command that matches is probed before a run."""
    project_problem: Callable[[Path, bool], UserError | None] | None = None
    """Returns why gates could not test a checkout, given the user's repository and whether there is setup."""

    # Task runners, such as Make. Their tasks serve the kinds of gate for which no language has a command.

    find_tasks: Callable[[Tree], Found] | None = None
    task_replaces_guess: Callable[[CheckCommand, Tree], bool] | None = None
    """Whether one of those tasks is better than a guessed command."""
    commands_are_guesses: bool = False
    """The language has no standard commands, so a task of the project's may replace what it finds."""

    # Manifests and installers.

    manifest: str = ""
    """The name of the file that marks a project's folder."""
    installers: tuple[Installer, ...] = ()
    """The first one that fits a folder is used."""
    locked_keys: tuple[str, ...] = ()
    """The dotted keys of a JSON or TOML manifest that the lock file depends on. The default is all of it."""
    setup_files: tuple[str, ...] = ()
    """Globs for the files, besides `manifest`, whose change makes setup run again."""

    # Files and folders in a checkout.

    test_paths: tuple[str, ...] = ()
    """Regexes for the ends of paths that are tests or decide how tests run, beyond the usual test names."""
    source_suffixes: tuple[str, ...] = ()
    """One regex for the file suffixes of each source language, to find tests that a report leaves out."""
    package_folders: tuple[str, ...] = ()
    """The names of the folders in a project that packages are installed into. They count as `litter`."""
    library_folders: tuple[str, ...] = ()
    """The names of folders that hold packages deeper down, or inside a folder of any name."""
    package_stores: tuple[str, ...] = ()
    """The hidden names in a package folder that belong to packages. Other hidden names there are caches."""
    copied_packages: str = ""
    """The package folder beside each manifest. Where nothing installs it, a checkout copies the user's."""
    installer_files: tuple[str, ...] = ()
    """Globs for what an installer leaves besides packages, and does not build from the project's source."""
    output_folders: tuple[str, ...] = ()
    """The names of folders that tools write. They are not searched for projects or tests."""
    cache_folders: tuple[str, ...] = ()
    """The names of folders that a tool makes again by itself. They are never kept or restored."""
    litter: tuple[str, ...] = ()
    """Patterns, as in .gitignore, for untracked files that are never part of a change."""
    environment_markers: tuple[str, ...] = ()
    """The names that mark a folder as a virtual environment, whatever it is called."""
    environment_libraries: tuple[str, ...] = ()
    """Regexes for the library folders of such an environment, from its root."""

    # Variables.

    check_variables: Mapping[str, str] = {}
    """Set for every command of a gate."""
    sandbox_variables: Mapping[str, str] = {}
    """Set for every command in the sandbox."""
    job_variables: Callable[[Mapping[str, str], JobContext], dict[str, str]] | None = None
    """Returns variables for every process of a job, given those that it has so far."""
    output_variables: tuple[OutputVariable, ...] = ()
    read_output_settings: Callable[[Path], dict[str, str]] | None = None
    """Returns what settings files say in place of `output_variables`, given the user's repository."""
    redirected_variables: tuple[str, ...] = ()
    """Search paths whose entries in the user's repository are redirected to the checkout."""

    # What the sandbox lets code read in the user's home folder, which is otherwise hidden.

    caches: tuple[Cache, ...] = ()
    toolchains: tuple[str, ...] = ()
    """Locations that launchers use when no variable names another. What is on PATH is found without this."""
    settings_files: tuple[str, ...] = ()
    """Locations of the tools' settings. A file that holds a login stays hidden."""
    replaceable_settings: Mapping[str, tuple[str, ...]] = {}
    """Like `settings_files`, under a variable that makes the tool read a copy without logins instead.

    The file that takes precedence comes last.
    """
    credentials: tuple[str, ...] = ()
    """Locations that stay hidden even inside an open folder."""
    shared_folders: tuple[str, ...] = ()
    """Locations that hold much besides a tool, and so are never opened whole."""
    library_variables: tuple[str, ...] = ()
    """Globs for the variables that list code to load. Their entries are opened, even in other projects."""
    ignored_variables: tuple[str, ...] = ()
    """Globs for the variables that only say where the user has been. They open nothing."""
    script_suffixes: tuple[str, ...] = ()
    """The suffixes of programs that a wrapper script may start although they are not executable."""
    install_markers: tuple[str, ...] = ()
    """Paths that tell a tool that was installed by `git clone` from one of the user's projects."""
    project_prefixes: tuple[str, ...] = ()
    """Folders in the user's repository whose `bin` is treated as if it were on PATH."""
    base_programs: Callable[[Path], Iterable[Path]] | None = None
    """Returns the program folders that a folder on PATH depends on, such as a base interpreter's."""
    path_dependencies: Mapping[str, tuple[str, ...]] = {}
    """For each glob of a manifest, regexes whose one group is the path of a dependency."""
    from_parent_folders: tuple[str, ...] = ()
    """The names that a dependency with a `manifest` takes from the folders above it, as in a workspace."""
    linked_sources: Callable[[Sequence[Path]], Iterable[Path]] | None = None
    """Returns the source folders that the installs at these prefixes load code from."""
    own_folders: tuple[Path, ...] = ()
    """Folders of Teamwright's that the language's programs must be able to read."""
