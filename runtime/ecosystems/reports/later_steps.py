"""A second run of a red script such as `jest && tsc`, which goes on after the tests.

Otherwise a known failure would excuse the steps that it keeps from running.
"""

import re
import shlex

from ....compiler.plan import Command
from ...model.jobs import CheckCommand
from ..discovery.node import TEST_RUNNER
from .node import NodeReport

_THEN = re.compile(rf"(?P<tests>(?:{TEST_RUNNER.pattern})(?:>&|[^;&|])*)&&")


def has_later_steps(check_command: CheckCommand) -> bool:
    return (
        check_command.tool == "node"
        and not check_command.junit
        and bool(_THEN.search(str(check_command.command)))
    )


class LaterSteps(NodeReport):
    def prepare(self) -> Command:
        script = _THEN.sub(r"\g<tests>;", str(super().prepare()))
        mark = shlex.quote(str(self.folder / "failed"))
        return f"( {script}\n) || {{ touch {mark}; exit 1; }}"

    def collect(self) -> None:
        super().collect()
        last_step = str(self.runner.command).rpartition("&&")[2]
        if (self.folder / "failed").exists() and not TEST_RUNNER.search(last_step):
            self.add("package.json", "(a step after the tests)", "broken")
