"""Holds code that agents wrote to its checkout, by the best mechanism that the platform has."""

from functools import cache
from pathlib import Path
from typing import Protocol

from ..site import Site
from . import bubblewrap, caches, landlock, seatbelt
from .rules import Rules, access_to, rules_for

_DENIALS = ("Read-only file system", "Permission denied", "Operation not permitted", "EROFS", "EACCES")
_NO_SOCKETS = {"NX_DAEMON": "false", "NX_ISOLATE_PLUGINS": "false"}
"""In the sandbox, Nx puts its sockets in the checkout, whose path is too long for them."""


class Mechanism(Protocol):
    @property
    def NAME(self) -> str: ...
    def works(self) -> bool: ...
    def prefix(self, rules: Rules) -> list[str]: ...


@cache
def _mechanism() -> Mechanism | None:
    best_first: tuple[Mechanism, ...] = (bubblewrap, landlock, seatbelt)
    return next((mechanism for mechanism in best_first if mechanism.works()), None)


def available() -> str | None:
    """The name of the mechanism that confines jobs on this machine."""
    mechanism = _mechanism()
    return mechanism.NAME if mechanism else None


def confined(argv: tuple[str, ...], site: Site, more: Rules | None = None) -> tuple[str, ...]:
    """`more` opens an agent CLI's own folders to it."""
    mechanism = _mechanism() if site.workspace.sandbox else None
    return (*mechanism.prefix(rules_for(site, more)), *argv) if mechanism else argv


def hides_home(site: Site) -> bool:
    """Whether the site's commands would see more of the home folder with `readable: ["~"]`."""
    return is_hidden(Path.home(), site)


def is_hidden(path: Path, site: Site) -> bool:
    """Whether the sandbox keeps the site's commands from reading an absolute path, which need not exist."""
    if not (site.workspace.sandbox and available()):
        return False
    return access_to(path.resolve(), rules_for(site)) == "none"


def variables(site: Site) -> dict[str, str]:
    """What confined code needs to find caches that it can write, and to start at all."""
    is_confined = site.workspace.sandbox and available()
    return caches.variables(site.cache or site.temp / "cache") | _NO_SOCKETS if is_confined else {}


def advice(output: str, site: Site) -> str:
    """What to add to a failed command's output, where the sandbox may be the cause."""
    lowered = output.lower()
    if site.workspace.sandbox and available() and any(denial.lower() in lowered for denial in _DENIALS):
        return (
            f"\nThe command ran in a sandbox ({available()}), where it writes only its checkout, $TMPDIR and "
            "package caches, and reads no credentials. If it needs another path, list that under "
            "`workspace.writable` in the team's spec."
        )
    return ""
