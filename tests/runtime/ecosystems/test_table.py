"""A new language is one module and one line in the table."""

import shutil
import subprocess
import sys
from pathlib import Path

import sites

from teamwright.runtime import ecosystems

TOY = """
from ...model.jobs import CheckCommand
from ..ecosystem import Cache, Ecosystem
from ..toolkit.report import Report

def find_commands(tree):
    if tree.has("toy.conf"):
        yield "tests", CheckCommand(command=("sh", "toy.conf"), tool="toy")

class ToyReport(Report):
    def watch(self, line):
        state, name = line.split()
        self.add("toy", name, state)
        return super().watch(line)

ECOSYSTEM = Ecosystem(
    find_commands=find_commands,
    reports={"toy": ToyReport},
    caches=(Cache(name="toy", variables=("TOY_CACHE",), files=("toy.conf",)),),
)
"""
USE_IT = """
import pathlib, sys, pytest
import teamwright.runtime
root = pathlib.Path(sys.argv[1])
teamwright.runtime.__path__.insert(0, str(root / "runtime"))
from sites import Place, write
place = Place(root / "place", pytest.MonkeyPatch())
write(place.user, {"toy.conf": ""})
write(place.home, {".cache/toy/results": "passed adds\\nfailed divides\\n"})
print(place.check(*place.found({"toy.conf": 'cat "${TOY_CACHE:-$HOME/.cache/toy}/results"'})).tests)
"""


def test_a_toy_language_has_its_command_its_results_and_its_cache(tmp_path):
    copy = shutil.copytree(Path(ecosystems.__file__).parent, tmp_path / "runtime/ecosystems")
    (copy / "languages/toy.py").write_text(TOY)
    table = copy / "table.py"
    table.write_text(table.read_text().replace('    "go",', '    "go",\n    "toy",'))
    support = Path(sites.__file__).parent
    shown = subprocess.check_output([sys.executable, "-c", USE_IT, tmp_path], cwd=support, text=True)
    assert shown == "{'toy::adds': 'passed', 'toy::divides': 'failed'}\n"
