"""Checks that an optional extra of the package is installed, and says how to install it if not."""

import json
import shlex
import sys
from importlib.util import find_spec

from ..errors import UserError


def missing(extra: str, module: str) -> UserError | None:
    """Returns the error to show if the top-level `module` is not installed. This does not import it."""
    if find_spec(module):
        return None
    install = shlex.join([sys.executable, "-m", "pip", "install", f"teamwright[{extra}] @ {_origin()}"])
    return UserError(f"This needs the `{extra}` extra, which is not installed.", f"Install it: {install}")


def require(extra: str, module: str) -> None:
    if error := missing(extra, module):
        raise error


def _origin() -> str:
    """Returns where this copy was installed from. The package is on no index, so pip needs the address."""
    from importlib.metadata import distributions

    for distribution in distributions(name="teamwright"):
        if recorded := distribution.read_text("direct_url.json"):
            origin = json.loads(recorded)
            if vcs := origin.get("vcs_info"):
                return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
            return origin["url"]
    return "file:///PATH/TO/teamwright"
