"""A hook that restricts Claude Code's editing tools to one folder: `guard.py FOLDER`.

No permission rule can say "all but this folder", and a user's settings often allow `Edit` everywhere.
It is run as a script, so it imports only the standard library.
"""

import json
import sys
from pathlib import Path

BLOCK = 2

if __name__ == "__main__":
    arguments = json.load(sys.stdin.buffer)["tool_input"]
    path = Path(arguments.get("file_path") or arguments["notebook_path"]).expanduser()
    if not path.resolve().is_relative_to(Path(sys.argv[1]).resolve()):
        print(f"Only files in {sys.argv[1]} may be changed.", file=sys.stderr)
        sys.exit(BLOCK)
