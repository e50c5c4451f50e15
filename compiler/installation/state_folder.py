"""The folder where Teamwright keeps its runs and caches. Sandboxed jobs can neither read nor write it."""

import os
import sys
from pathlib import Path


def state_folder() -> Path:
    if named := os.environ.get("ORCHESTRATE_HOME"):
        return Path(named).expanduser().resolve()
    if sys.platform == "darwin":
        # Many builds break on the space in this path, so it is used only where it holds runs already.
        earlier = Path.home() / "Library/Application Support/teamwright"
        if (earlier / "repositories").is_dir():
            return earlier.resolve()
    xdg = Path(os.environ.get("XDG_STATE_HOME", ""))
    base = xdg if xdg.is_absolute() else Path.home() / ".local/state"
    return base.resolve() / "teamwright"
