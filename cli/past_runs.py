"""The repository's runs, for `history` and `status --provider`."""

from collections.abc import Iterator
from pathlib import Path

from ..compiler.refusal import Refusal
from ..runtime.choices import PROVIDER_ALIASES
from ..runtime.git.repository import Repository
from ..runtime.home import RunFolder, Runs
from ..runtime.state import Run
from .terminal.output import tell


def run_folders() -> list[RunFolder]:
    return Runs.of(Repository.find(Path.cwd()).root).all()


def past_runs(provider: str | None) -> Iterator[tuple[RunFolder, Run]]:
    """Newest first. One that cannot be read is named on stderr, and left out."""
    for folder in run_folders():
        try:
            run = folder.read()
        except Refusal as refusal:
            tell(f"Run {folder.id} is left out. {refusal.cause}")
            continue
        if not provider or _used(run, provider):
            yield folder, run


def _used(run: Run, provider: str) -> bool:
    used = {run.settings.provider, *(job.started.executor for job in run.jobs.values())}
    return provider in used or PROVIDER_ALIASES.get(provider, provider) in used
