"""A program that runs in place of a `run` stage's command, and plays that stage's next turn.

Its arguments are the script's folder and the stage's id. It imports only the standard library, because it
runs without site-packages.
"""

import json
import os
import sys
from hashlib import sha256
from pathlib import Path
from typing import Any

SCRIPT = "commands.json"


def main(folder: Path, stage: str, task: str) -> int:
    script = json.loads((folder / SCRIPT).read_bytes())
    turns = script.get(task) or script.get(stage)
    if not turns:
        sys.exit("The scenario has no turn for this command.")
    # Each call adds one byte to the task's file, so the file's size counts the earlier calls.
    with (folder / sha256(os.fsencode(task)).hexdigest()).open("ab") as calls:
        earlier_calls = calls.tell()
        calls.write(b".")
    return _play(turns[min(earlier_calls, len(turns) - 1)], task)


def _play(turn: dict[str, Any], task: str) -> int:
    for path in turn.get("delete", ()):
        Path(path).unlink()
    for path, text in turn.get("write", {}).items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(text.encode())
    sys.stdout.buffer.write(turn.get("stdout", "").encode())
    if "handoff" in turn:
        print("\n" + json.dumps({"status": "done", "summary": f"Finished {task}."} | turn["handoff"]))
    return turn.get("exit", 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2], os.environ["ORCHESTRATE_TASK"]))
