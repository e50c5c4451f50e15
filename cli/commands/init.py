"""`orchestrate init`: gives a repository its first specs and editor support."""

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
from ..views.formatting import file_row, shell
from ..views.messages import step
from ..views.page import BLANK, Block, Heading, Line, Span, Table, Verbatim, section


class InitResult(Struct, frozen=True, kw_only=True):
    files: list[FileResult]
    commands: dict[str, list[str]]
    """The commands that were found in the repository, by the gate that runs them."""
    editor_setting: str | None
    """What the user should add to an existing settings file, or None if it is configured."""
    pre_commit: str | None
    """The pre-commit hook to add, or None if the repository has it."""


@click.command()
@formats()
def init(format: str) -> None:
    """Give this repository a team, a blueprint and editor support.

    It overwrites nothing, so it is safe to run again.
    """
    result = _write_starter(Repository.find(Path.cwd()))
    if format == "json":
        show_json(result)
    else:
        show(_page(result))


def _write_starter(repository: Repository) -> InitResult:
    root, found = repository.root, repository.info(None).found
    specs = root / "specs"
    schemas = editors.copy_schemas(specs)
    files = [
        create_spec(specs, "team", "default", starter.team(root)),
        create_spec(specs, "blueprint", starter.BLUEPRINT, starter.blueprint(found)),
        editors.create_settings(root),
    ]
    has_hook = b"orchestrate-lint" in sources.read(root / ".pre-commit-config.yaml").content
    commands: dict[str, list[str]] = {}
    for kind, checks in found.items():
        commands[kind] = [shell(check.command) for check in checks]
    return InitResult(
        files=files + schemas,
        commands=commands,
        editor_setting=None if editors.is_configured(root) else editors.setting(),
        pre_commit=None if has_hook else starter.PRE_COMMIT,
    )


def _page(result: InitResult) -> Iterator[Block]:
    yield from _files_page(result.files)
    yield Heading("This repository's commands")
    rows: list[tuple[str, Span]] = []
    for kind, commands in result.commands.items():
        rows += [(kind, Span(command, "code")) for command in commands]
    yield Table(rows)
    if "tests" not in result.commands:
        yield Line("No tests were found. Until a gate runs some, no run counts as verified.", indent=2)
    if result.editor_setting:
        title = f"For completion in every spec, add this to {editors.SETTINGS.as_posix()}"
        yield from section(title, [Verbatim(result.editor_setting)])
    if result.pre_commit:
        title = "To lint on each commit, add this to .pre-commit-config.yaml"
        yield from section(title, [BLANK, Verbatim(result.pre_commit)])
    yield Heading("Next")
    yield step("Preview a run, which starts no agent", starter.BLUEPRINT, "--task", "Describe a change")
    yield step("See the roles and blueprints that you can use", "list")


def _files_page(files: list[FileResult]) -> Iterator[Block]:
    """Yields a row for each file. The schemas share one row, which shows their most notable state."""
    schemas = [result for result in files if Path(result.file).parent.name == SCHEMAS]
    folder = f"{Path(schemas[0].file).parent}/"
    states = {result.state for result in schemas}
    folder_state = min(states, key=("kept", "written", "unchanged").index)
    rows = [file_row(result.state, result.file) for result in files if result not in schemas]
    rows.append(file_row(folder_state, folder))
    yield Table(rows, indent=0)
    if "kept" in states:
        yield Line(f"The schemas in {folder} are not this version's. Delete them and run this again.")
