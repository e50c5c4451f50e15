"""Tells which untracked files are litter: what tools leave behind, which is never part of a change."""

from ...compiler.capabilities import AGENT_LITTER
from ..ecosystems.ecosystem import BUILD_FOLDER
from ..ecosystems.table import gather

_LANGUAGE_LITTER = gather(lambda ecosystem: (*ecosystem.package_folders, *ecosystem.litter))
LITTER = (f"{BUILD_FOLDER}/", ".DS_Store", *AGENT_LITTER, *_LANGUAGE_LITTER)
"""What tools leave behind, in the syntax of .gitignore."""

OTHERS = ("--others", "--exclude-standard", *(f"--exclude={pattern}" for pattern in LITTER))
"""With these, `ls-files` lists the untracked files that count. It lists a nested repository as `FOLDER/`."""
