"""Reads the results of a script that runs `node --test`, Vitest, Jest or Mocha."""

import json
import re
import shlex
from collections.abc import Mapping
from itertools import count
from pathlib import Path

import msgspec

from .....compiler.plan import Command
from ....context.job_context import JobContext
from ....model.jobs import CheckCommand, TestState
from ...toolkit.report import Report, ReportLine, lines_in
from .commands import TEST_RUNNER

# Node's JUnit names no files, and Mocha takes only one reporter. Both scripts write a `ReportLine` for each
# test.
_NODE_REPORTER = """
module.exports = async function* (events) {
  const names = [];
  for await (const { type, data } of events) {
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const file = data.file ?? "", failed = type === "test:fail";
    const isFile = data.nesting === 0 && ("/" + file).endsWith(data.name) && /\\.\\w+$/.test(data.name);
    const isSuite = data.details?.type === "suite";
    let state = data.todo ? "skipped" : failed ? "failed" : data.skip ? "skipped" : "passed";
    if (isSuite && (state !== "failed" || data.details.error?.failureType === "subtestsFailed")) continue;
    if ((isFile || isSuite) && failed) state = "broken";
    const name = isFile ? file.split("/").pop() : [...names.slice(0, data.nesting), data.name].join(" ");
    yield JSON.stringify({ file, name, state }) + "\\n";
  }
};
"""
_MOCHA_HOOK = """
const { appendFileSync } = require("fs");
function write(test, state) {
  const line = JSON.stringify({ file: test.file ?? "", name: test.fullTitle(), state });
  appendFileSync(`${__dirname}/mocha-${process.pid}.jsonl`, line + "\\n");
}
function writeFailedHooks(suite) {
  for (const kind of ["beforeAll", "beforeEach", "afterEach", "afterAll"])
    for (const hook of suite.getHooks(kind)) if (hook.state === "failed") write(hook, "broken");
  suite.suites.forEach(writeFailedHooks);
}
exports.mochaHooks = {
  afterAll() {
    const root = this.test.parent;
    process.once("exit", () => writeFailedHooks(root));  // The root's other hooks run after this one.
    root.eachTest((test) => write(test, test.isPending() ? "skipped" : test.state ?? "broken"));
  },
};
"""
# Vitest's JSON leaves out errors outside the tests. Version 3 has both callbacks, and version 4 the second.
_VITEST_REPORTER = """
import { writeFileSync } from "node:fs";
const hasErred = (suite) => suite.tasks && (suite.result?.errors?.length || suite.tasks.some(hasErred));
export default class {
  onInit(vitest) { this.config = vitest.config; }
  onFinished(files = [], errors = []) {
    const unhandled = this.config.dangerouslyIgnoreUnhandledErrors ? [] : errors;
    const paths = files.filter(hasErred).map((file) => file.filepath);
    paths.push(...unhandled.map((error) => error.VITEST_TEST_PATH ?? ""));
    const lines = paths.map((file) => JSON.stringify({ file, name: "", state: "broken" }) + "\\n");
    writeFileSync(new URL(`vitest-${process.pid}.jsonl`, import.meta.url), lines.join(""));
  }
  onTestRunEnd(modules, errors) { this.onFinished(modules.map((module) => module.task), errors); }
}
"""
# Nx starts some runners with no script that could be given flags. Its Jest executor starts no program.
_PRELOAD = """
const stem = `${__dirname}/nx-${process.pid}`, Module = require("module"), load = Module._load;
const runner = /(jest|vitest|mocha)(\\.[cm]?js)?$/.exec(process.argv[1] ?? "")?.[1];
const notForTests = () => (process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(OPTION, ""));
if (runner) notForTests();
if (runner && !process.argv.join().includes(__dirname))
  process.argv.push(...FLAGS[runner].map((flag) => flag.replace("<stem>", stem)));
Module._load = function (name, parent) {
  const loaded = load.apply(this, arguments), more = { json: true, outputFile: `${stem}.json` };
  if (name !== "jest" || !/jest\\.impl\\.js$/.test(parent?.filename)) return loaded;
  return { ...loaded, runCLI: (argv, all) => (notForTests(), loaded.runCLI({ ...argv, ...more }, all)) };
};
"""


class _Test(msgspec.Struct, rename="camel"):
    full_name: str
    status: str
    failing: bool = False


class _File(msgspec.Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_Test]
    message: str = ""


class _JestReport(msgspec.Struct, rename="camel"):
    """Vitest writes this format too."""

    test_results: list[_File]


class NodeReport(Report):
    def __init__(self, check_command: CheckCommand, context: JobContext) -> None:
        super().__init__(check_command, context)
        self._numbers = count()
        self._has_nx = (context.folder / "nx.json").exists()

    def pinned(self) -> dict[str, str]:
        """These scripts must report too, because the command may have a package manager call them."""
        manifests: dict[str, str] = {}
        for path, scripts in self.check_command.pinned.items():
            reporting = {name: self._with_reporters(text) for name, text in json.loads(scripts).items()}
            manifests[path] = json.dumps(reporting)
        return manifests

    def prepare(self) -> Command:
        (self.folder / "reporter.cjs").write_text(_NODE_REPORTER)
        (self.folder / "hook.cjs").write_text(_MOCHA_HOOK)
        (self.folder / "vitest.mjs").write_text(_VITEST_REPORTER)
        return self._with_reporters(self.check_command.command)

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        if not self._has_nx:
            return {}
        option = f"--require {json.dumps(str(self.folder / 'preload.cjs'), ensure_ascii=False)}"
        flags = {name: self._flags(name, "<stem>") for name in ("jest", "vitest", "mocha")}
        constants = f"const OPTION = {json.dumps(option)}, FLAGS = {json.dumps(flags)};"
        (self.folder / "preload.cjs").write_text(constants + _PRELOAD)
        return {"NODE_OPTIONS": f"{given.get('NODE_OPTIONS', '')} {option}"}

    def _with_reporters(self, script: object) -> str:
        return TEST_RUNNER.sub(self._with_flags, str(script))

    def _with_flags(self, call: re.Match[str]) -> str:
        runner = call.lastgroup  # This is None for `node --test`.
        flags = self._flags(runner, str(self.folder / str(next(self._numbers))))
        if runner is None:
            options = re.split("[;&|]", call.string[call.end() :])[0]
            flags += _node_display_flags(options)
        return f"{call[0]} {shlex.join(flags)}"

    def _flags(self, runner: str | None, stem: str) -> list[str]:
        """`stem` is the path of the report to write, without a suffix."""
        match runner:
            case "jest":
                return ["--json", f"--outputFile={stem}.json"]
            case "vitest":
                reporters = ("default", "json", self.folder / "vitest.mjs")
                return [f"--reporter={name}" for name in reporters] + [f"--outputFile.json={stem}.json"]
            case "mocha":
                return [f"--require={self.folder / 'hook.cjs'}"]
            case _:
                reporter = self.folder / "reporter.cjs"
                return [f"--test-reporter={reporter}", f"--test-reporter-destination={stem}.jsonl"]

    def collect(self) -> None:
        # Nx's targets need not be scripts, so nothing tells which of them failed.
        self.cut_short = self._has_nx and bool(self.check_command.pinned)
        for file in filter(Path.is_file, sorted(self.folder.glob("*.json*"))):
            # JavaScript writes lone surrogates as escapes, which the decoder rejects.
            data = re.sub(rb"\\ud[89a-f]", rb"\\uff", file.read_bytes())
            lines = _from_jest(data) if file.suffix == ".json" else lines_in(data)
            for line in lines:
                self._add_line(line)

    def _add_line(self, line: ReportLine) -> None:
        file = self.relative(line.file.removeprefix("file://") or "test")
        if line.state == "broken":
            self.add_broken(file)
        else:
            self.add(file, line.name.strip(), line.state)


def _node_display_flags(options: str) -> list[str]:
    """Node pairs reporters with destinations in order, and shows nothing that no reporter asks for."""
    if "--test-reporter-destination" in options:
        return []
    if "--test-reporter" in options:
        return ["--test-reporter-destination=stdout"]
    return ["--test-reporter=spec", "--test-reporter-destination=stdout"]


def _from_jest(data: bytes) -> list[ReportLine]:
    lines: list[ReportLine] = []
    for file in msgspec.json.decode(data, type=_JestReport).test_results:
        tests = [ReportLine(file.name, test.full_name, _state(test)) for test in file.assertion_results]
        unexplained = file.status == "failed" and all(test.state != "failed" for test in tests)
        lines += tests
        # Jest heads an error outside the tests, as in `afterAll`, with these words.
        if unexplained or "Test suite failed to run" in file.message:
            lines.append(ReportLine(file.name, "", "broken"))
    return lines


def _state(test: _Test) -> TestState:
    if test.status == "failed":
        return "failed"
    return "passed" if test.status == "passed" and not test.failing else "skipped"
