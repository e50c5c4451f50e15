"""The sandbox on Linux where bubblewrap is missing or not allowed. Landlock is part of the kernel."""

import sys
from pathlib import Path

from ..processes.probe import probe
from .access import Rules

NAME = "Landlock"
_LAUNCHER = Path(__file__).with_name("landlock_launcher.py")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")


def works() -> bool:
    return sys.platform == "linux" and probe([*prefix({}), "/bin/sh", "-c", ":"]) is not None


def prefix(rules: Rules) -> list[str]:
    devices = [f"write:/dev/{name}" for name in _DEVICES]
    listed = [f"{access}:{path}" for path, access in rules.items() if access != "link"]
    return [sys.executable, "-I", "-S", str(_LAUNCHER), *devices, *listed, "--"]
