"""A second run of a red script such as `jest && tsc`, which goes on after the tests.

Otherwise a known failure would excuse the steps that it keeps from running.
"""

import re
import shlex

from ....compiler.plan import Command
from ...discovery.node import TEST_RUNNER
from ...jobs import Runner
from .node import Node

_THEN = re.compile(rf"(?P<tests>(?:{TEST_RUNNER.pattern})(?:>&|[^;&|])*)&&")


def has_later_steps(runner: Runner) -> bool:
    return runner.tool == "node" and not runner.junit and bool(_THEN.search(str(runner.command)))


class LaterSteps(Node):
    def prepare(self) -> Command:
        script = _THEN.sub(r"\g<tests>;", str(super().prepare()))
        mark = shlex.quote(str(self.folder / "failed"))
        return f"( {script}\n) || {{ touch {mark}; exit 1; }}"

    def collect(self) -> None:
        super().collect()
        last_step = str(self.runner.command).rpartition("&&")[2]
        if (self.folder / "failed").exists() and not TEST_RUNNER.search(last_step):
            self.add("package.json", "(a step after the tests)", "broken")
