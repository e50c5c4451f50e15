"""The variable without which nothing runs live. It has its own module so that commands start quickly."""

from collections.abc import Mapping

from ...compiler.errors import UserError

LIVE_FLAG = "ORCHESTRATE_EXECUTE_LIVE"


def live_allowed(environ: Mapping[str, str]) -> bool:
    return environ.get(LIVE_FLAG) == "1"


def require_live(environ: Mapping[str, str], command: str) -> None:
    if not live_allowed(environ):
        raise UserError(
            f"A live run starts agents, which costs money, so it needs {LIVE_FLAG}=1.",
            f"Run: {LIVE_FLAG}=1 {command}",
        )
