"""The optional parts of the package, and how to get one that is missing."""

import json
import shlex
import sys
from importlib.util import find_spec

from .errors import UserError


def missing(extra: str, module: str) -> UserError | None:
    """The refusal to give if the top-level `module` is not installed. It is not imported."""
    if find_spec(module):
        return None
    install = shlex.join([sys.executable, "-m", "pip", "install", f"teamwright[{extra}] @ {_origin()}"])
    return UserError(f"This needs the `{extra}` extra, which is not installed.", f"Install it: {install}")


def require(extra: str, module: str) -> None:
    if error := missing(extra, module):
        raise error


def _origin() -> str:
    """Where this copy was installed from, as its installer recorded. The package is on no index."""
    from importlib.metadata import distributions

    texts = (each.read_text("direct_url.json") for each in distributions(name="teamwright"))
    origin = json.loads(next(filter(None, texts), '{"url": "file:///PATH/TO/teamwright"}'))
    vcs = origin.get("vcs_info")
    return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}" if vcs else origin["url"]
