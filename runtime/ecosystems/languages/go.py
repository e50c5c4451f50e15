"""Go."""

from collections import defaultdict
from pathlib import Path

import msgspec

from ....compiler.plan import Command
from ...context.job_context import JobContext
from ...model.jobs import CheckCommand, TestState
from ...processes.output import Tail
from ..ecosystem import BUILD_FOLDER, Cache, Ecosystem, Installer, OutputVariable
from ..toolkit.report import Report
from ..toolkit.tree import Found, Tree
from ..toolkit.user_files import expand_all, text_of

_STATES: dict[str, TestState] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_SETTINGS = ("$XDG_CONFIG_HOME/go/env", "~/Library/Application Support/go/env")
# Only go.sum is kept. It must also cover the modules that go.mod requires and nothing imports yet.
_RELOCK = (
    "go mod tidy -e && git checkout -q go.mod && go mod download && "
    "go mod download $(go list -m -f '{{if not (or .Main .Indirect)}}{{.Path}}{{end}}' all)"
)


def _find_commands(tree: Tree) -> Found:
    tests = tree.ending_in("_test.go")
    for manifest in tree.named("go.mod"):
        module = manifest.removesuffix("go.mod")
        go = ("go", "-C", module.rstrip("/")) if module else ("go",)
        if any(path.startswith(module) for path in tests):
            yield "tests", CheckCommand(command=(*go, "test", "./..."), tool="go")
        yield "lint", CheckCommand(command=(*go, "vet", "./..."))
        yield "build", CheckCommand(command=(*go, "build", "./..."))


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""


class GoReport(Report):
    """Reads the events of `go test -json`."""

    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        super().__init__(check_command, context)
        self._printed: defaultdict[tuple[str, str], Tail] = defaultdict(Tail)
        """The output of each running test, by its package and name."""
        self._with_failed_test: set[str] = set()

    def prepare(self) -> Command:
        return (*self.check_command.command, "-json")

    def watch(self, line: str) -> str:
        """A test's output is shown only if it fails, as it would be without `-json`."""
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError:
            return f"{line}\n"
        if not event.test:
            return self._on_package(event)
        if event.action not in _STATES:
            self._printed[event.package, event.test].write(event.output)
            return ""
        # A subtest `TestSum/zero` is listed as `TestSum[zero]`, like a test's parameter in other languages.
        test, _, case = event.test.partition("/")
        self.add(event.package, f"{test}[{case}]" if case else test, _STATES[event.action])
        printed = self._printed.pop((event.package, event.test), Tail())
        if event.action != "fail":
            return ""
        self._with_failed_test.add(event.package)
        return printed.text

    def _on_package(self, event: _Event) -> str:
        if event.action != "fail":
            return event.output
        unfinished = [key for key in self._printed if key[0] == event.package]
        if unfinished:
            self.cut_short = True
        if event.package not in self._with_failed_test:
            self.add_broken(event.package)
        return "".join(self._printed.pop(key).text for key in unfinished)


def _read_output_settings(user_root: Path) -> dict[str, str]:
    values: dict[str, str] = {}
    for file in expand_all(*_SETTINGS, "$GOENV"):
        for line in text_of(file).splitlines():
            if line.startswith("GOBIN="):
                values["GOBIN"] = line.removeprefix("GOBIN=")
    return values


ECOSYSTEM = Ecosystem(
    find_commands=_find_commands,
    reports={"go": GoReport},
    test_commands=("go test",),
    manifest="go.mod",
    # A vendored module builds without its lock file, and perhaps with no way to fetch a dependency.
    installers=(Installer(lock_file="go.sum", relock=_RELOCK, unless=("vendor/modules.txt",)),),
    setup_files=("go.sum", "go.work"),
    source_suffixes=(".go",),
    output_variables=(OutputVariable("GOBIN", f"{BUILD_FOLDER}/bin", programs="."),),
    read_output_settings=_read_output_settings,
    caches=(
        Cache(name="go-build", variables=("GOCACHE",), files=("go.mod",), words=("go",), linked=r".*-d/?"),
        Cache(
            name="go-mod",
            variables=("GOMODCACHE",),
            defaults=("$GOPATH/pkg/mod", "~/go/pkg/mod"),
            files=("go.mod",),
            words=("go",),
            linked=r"(?!cache/).*@[^/]+/|cache/download/.*\.(zip|mod)",
            skipped=r"cache/vcs/",
        ),
        Cache(
            name="go-path",
            variables=("GOPATH",),
            defaults=("~/go",),
            parts=("bin", "pkg/sumdb"),
            linked=r"bin/",
        ),
    ),
    settings_files=_SETTINGS,
    shared_folders=("~/go", "$GOPATH"),
    path_dependencies={
        "go.mod": (r'=>\s*"?([./][^\s"]+)',),
        "go.work": (r'(?:=>|^use|^)\s*"?((?:\.|/\w)[^\s"]*)',),
    },
)
