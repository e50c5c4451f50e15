"""`orchestrate init`."""

from collections.abc import Iterator
from pathlib import Path

import click
from msgspec import Struct

from ...compiler import sources
from ...runtime.git.repository import Repository
from ..options import formats
from ..scaffold import editors, starter
from ..scaffold.new_files import SCHEMAS, FileResult, create_spec
from ..terminal.output import show, show_json
from ..views.formatting import shell
from ..views.messages import step
from ..views.page import BLANK, Block, Heading, Line, Span, Table, Verbatim, section


class InitResult(Struct, frozen=True, kw_only=True):
    files: list[FileResult]
    commands: dict[str, list[str]]
    """The repository's own, by the gate that runs them."""
    editor_setting: str | None
    """What to add to a settings file that was there."""
    pre_commit: str | None
    """None if the hook is there."""


@click.command()
@formats()
def init(format: str) -> None:
    """Give this repository a team, a blueprint and editor support.

    It overwrites nothing, so it is safe to run again.
    """
    start = _start(Repository.find(Path.cwd()))
    if format == "json":
        show_json(start)
    else:
        show(_page(start))


def _start(repository: Repository) -> InitResult:
    root, found = repository.root, repository.info(None).found
    specs = root / "specs"
    schemas = editors.copy_schemas(specs)
    files = [
        create_spec(specs, "team", "default", starter.team(root)),
        create_spec(specs, "blueprint", starter.BLUEPRINT, starter.blueprint(found)),
        editors.create_settings(root),
    ]
    hooked = b"orchestrate-lint" in sources.read(root / ".pre-commit-config.yaml").content
    return InitResult(
        files=files + schemas,
        commands={kind: [shell(runner.command) for runner in runners] for kind, runners in found.items()},
        editor_setting=None if editors.is_configured(root) else editors.setting(),
        pre_commit=None if hooked else starter.PRE_COMMIT,
    )


def _page(start: InitResult) -> Iterator[Block]:
    yield from _files(start.files)
    yield Heading("This repository's commands")
    yield Table([(kind, Span(it, "code")) for kind, each in start.commands.items() for it in each])
    if "tests" not in start.commands:
        yield Line("No tests were found. Until a gate runs some, no run counts as verified.", indent=2)
    if start.editor_setting:
        title = f"For completion in every spec, add this to {editors.SETTINGS.as_posix()}"
        yield from section(title, [Verbatim(start.editor_setting)])
    if start.pre_commit:
        title = "To lint on each commit, add this to .pre-commit-config.yaml"
        yield from section(title, [BLANK, Verbatim(start.pre_commit)])
    yield Heading("Next")
    yield step("Preview a run, which starts no agent", starter.BLUEPRINT, "--task", "Describe a change")
    yield step("See the roles and blueprints that you can use", "list")


def _files(files: list[FileResult]) -> Iterator[Block]:
    schemas = [each for each in files if Path(each.file).parent.name == SCHEMAS]
    folder = f"{Path(schemas[0].file).parent}/"
    states = {each.state for each in schemas}
    whole = next(state for state in ("kept", "written", "unchanged") if state in states)
    rows = [*((each.state, each.file) for each in files if each not in schemas), (whole, folder)]
    yield Table([(Span(it, "good" if it == "written" else "faint"), file) for it, file in rows], indent=0)
    if "kept" in states:
        yield Line(f"The schemas in {folder} are not this version's. Delete them and run this again.")
