"""Rust, with Cargo."""

import re
from contextlib import suppress
from pathlib import Path

from ....compiler.plan import Command
from ...context.job_context import JobContext
from ...model.jobs import CheckCommand, TestState
from ..ecosystem import BUILD_FOLDER, PATH_KEY, Cache, Ecosystem, Installer, OutputVariable
from ..toolkit.report import Report
from ..toolkit.tree import Found, Tree
from ..toolkit.user_files import expand_all, text_of

_TARGET = r"\s+(?:Running .*/([\w-]+)-[0-9a-f]{16}\)?|Doc-tests (\S+))$"
_TEST = r"test (.{1,1000}?)(?: - should panic)? \.\.\. (.*)"
_DOC_TEST = r"(\S+) - (.*?) ?\(line (\d+)\).*"
_CUT_SHORT = r"error: could not compile|\s*process didn't exit successfully"
_STATES: dict[str, TestState] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_OUTPUT_KEYS = {"target-dir": "CARGO_TARGET_DIR", "build-dir": "CARGO_BUILD_BUILD_DIR"}
"""The keys under `[build]` in Cargo's settings, each with the variable that overrides it."""


def _find_commands(tree: Tree) -> Found:
    """Each outermost workspace or crate gets its own commands."""
    folders = [manifest.removesuffix("Cargo.toml") for manifest in tree.named("Cargo.toml")]
    for folder in folders:
        if any(folder != outer and folder.startswith(outer) for outer in folders):
            continue
        scope = ["--workspace"]
        if folder:
            scope.append(f"--manifest-path={folder}Cargo.toml")
        clippy = ("cargo", "clippy", *scope, "--", "-Dwarnings")
        yield "tests", CheckCommand(command=("cargo", "test", *scope), tool="cargo")
        yield "lint", CheckCommand(command=clippy, probe="cargo clippy -V")
        yield "types", CheckCommand(command=("cargo", "check", *scope))
        yield "build", CheckCommand(command=("cargo", "build", *scope))


class CargoReport(Report):
    """Reads the text of `cargo test`, because its stable releases have no other report."""

    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        super().__init__(check_command, context)
        self._crate = ""
        self._running_test = ""
        self._in_failure_output = False
        """Cargo is repeating what failed tests printed, which may look like anything."""
        self._doc_tests: list[tuple[str, str, str, int, TestState]] = []
        """The crate, item, file, line and state of each."""

    def prepare(self) -> Command:
        return (*self.check_command.command, "--no-fail-fast", "--color=never")

    def watch(self, line: str) -> str:
        if line == "failures:":
            self._in_failure_output = True
        elif line.startswith("test result: "):
            self._in_failure_output = False
        elif target := re.match(_TARGET, line):
            self._crate = target[1] or target[2]
            self._in_failure_output = False
        elif not self._in_failure_output:
            if re.match(_CUT_SHORT, line):
                self.cut_short = True
            self._on_progress(line)
        return f"{line}\n"

    def _on_progress(self, line: str) -> None:
        """With one thread, what a test prints can come between its name and its result."""
        if test := re.search(_TEST, line):
            self._running_test, line = test.groups()
        state = _STATES.get(line.partition(",")[0])
        if not (self._running_test and state):
            return
        if doc := re.fullmatch(_DOC_TEST, self._running_test):
            self._doc_tests.append((self._crate, doc[2] or "crate", doc[1], int(doc[3]), state))
        else:
            self.add(self._crate, self._running_test, state)
        self._running_test = ""

    def collect(self) -> None:
        """Any edit moves a doc test to another line, so the line is not in its id and only sets the order."""
        for crate, item, _, _, state in sorted(self._doc_tests):
            self.add(crate, f"{item}[doc]", state)


def _read_output_settings(user_root: Path) -> dict[str, str]:
    """Cargo reads its home first, and then each `.cargo` folder on the way down to the project."""
    folders = expand_all("$CARGO_HOME", "~/.cargo")[:1]
    folders += [folder / ".cargo" for folder in (*reversed(user_root.parents), user_root)]
    values: dict[str, str] = {}
    for folder in folders:
        for name in ("config.toml", "config"):
            with suppress(ValueError):  # Cargo itself says what is wrong with the file.
                values |= _output_folders_in(folder / name)
    return values


def _output_folders_in(file: Path) -> dict[str, str]:
    import tomllib  # It is slow to load, and every command loads this module.

    build = tomllib.loads(text_of(file)).get("build", {})
    values: dict[str, str] = {}
    for key, variable in _OUTPUT_KEYS.items():
        if key in build:
            value = str(build[key])
            # Cargo expands `{...}` itself. A relative path starts at the folder that holds `.cargo`.
            values[variable] = value if value.startswith("{") else str(file.parent.parent / value)
    return values


ECOSYSTEM = Ecosystem(
    find_commands=_find_commands,
    reports={"cargo": CargoReport},
    test_commands=("cargo test",),
    manifest="Cargo.toml",
    installers=(Installer(lock_file="Cargo.lock", relock="cargo update --workspace"),),
    locked_keys=(
        *("package.name", "package.version", "dependencies", "dev-dependencies", "build-dependencies"),
        *("target", "features", "workspace", "patch", "replace"),
    ),
    test_paths=(r"Cargo\.toml",),
    source_suffixes=(".rs",),
    output_folders=("target",),
    output_variables=(
        OutputVariable("CARGO_TARGET_DIR", f"{BUILD_FOLDER}/cargo"),
        OutputVariable("CARGO_BUILD_TARGET_DIR", f"{BUILD_FOLDER}/cargo"),
        OutputVariable("CARGO_BUILD_BUILD_DIR", f"{BUILD_FOLDER}/cargo"),
        OutputVariable("CARGO_LLVM_COV_TARGET_DIR", f"{BUILD_FOLDER}/llvm-cov"),
        OutputVariable("CARGO_INSTALL_ROOT", BUILD_FOLDER, programs="bin"),
    ),
    read_output_settings=_read_output_settings,
    caches=(
        Cache(
            name="cargo",
            variables=("CARGO_HOME",),
            defaults=("~/.cargo",),
            files=("Cargo.toml",),
            words=("cargo",),
            parts=("registry", "git", "bin", "env"),
            linked=(
                r"bin/|registry/(cache|src)/[^/]+/[^/]+/?"
                r"|git/checkouts/[^/]+/[^/]+/|git/db/.*/objects/.*[^/]"
            ),
            settings=("config", "config.toml"),
        ),
    ),
    toolchains=("~/.rustup",),
    settings_files=(
        *("~/.cargo/config", "~/.cargo/config.toml", "~/.cargo/env"),
        *("$CARGO_HOME/config", "$CARGO_HOME/config.toml"),
    ),
    credentials=(
        *("~/.cargo/credentials", "~/.cargo/credentials.toml"),
        *("$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml"),
    ),
    path_dependencies={"Cargo.toml": (PATH_KEY,)},
    from_parent_folders=("Cargo.toml",),
)
