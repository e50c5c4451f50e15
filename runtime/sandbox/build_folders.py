"""Moves build output that the user shares between projects into the checkout.

Two checkouts that build into one folder would run each other's binaries, and overwrite the user's.
"""

import os
from functools import cache
from pathlib import Path

from ..ecosystems.ecosystem import OutputVariable
from ..ecosystems.table import ECOSYSTEMS


def variables(checkout: Path, user_root: Path) -> dict[str, str]:
    return {variable.name: str(checkout / place) for variable, place in _moved(user_root).items()}


def program_folders(checkout: Path, user_root: Path) -> list[Path]:
    """These go first on PATH, or the user's older copy would hide a program that a job installs."""
    moved = _moved(user_root).items()
    return [checkout / place / variable.programs for variable, place in moved if variable.programs]


@cache
def _moved(user_root: Path) -> dict[OutputVariable, Path]:
    """Returns the variables that have to change, each with its new place in a checkout."""
    moved: dict[OutputVariable, Path] = {}
    for ecosystem in ECOSYSTEMS:
        settings = ecosystem.read_output_settings(user_root) if ecosystem.read_output_settings else {}
        for variable in ecosystem.output_variables:
            value = os.environ.get(variable.name) or settings.get(variable.name, "")
            path = Path(os.path.normpath(value))
            if path.is_relative_to(user_root) and not variable.is_fixed:
                moved[variable] = path.relative_to(user_root)
            elif value.startswith(("/", "~", "{")) or ".." in path.parts:
                moved[variable] = Path(variable.place)
    return moved
