"""Times Teamwright beside its peers, and prints a Markdown table. Exits 1 if a goal is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from . import commands, landing, operating, specs, table
from .project import Project

ROWS = {
    row.__name__.replace("_", "-"): row for row in specs.ROWS + commands.ROWS + landing.ROWS + operating.ROWS
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other inputs")
    options = parser.parse_args()
    if unknown := set(options.rows) - ROWS.keys():
        parser.error(f"there is no row {min(unknown)}. Choose from: {', '.join(ROWS)}")
    print(table.heading(options.seed), flush=True)
    missed = False
    for name in options.rows or ROWS:
        with tempfile.TemporaryDirectory(prefix="teamwright-bench-") as folder:
            for result in ROWS[name](Project(Path(folder), options.seed)):
                print(table.line(name, result), flush=True)
                missed |= result.goal is not None and not result.goal.met
    return missed


if __name__ == "__main__":
    sys.exit(main())
