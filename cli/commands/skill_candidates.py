"""`orchestrate skill-candidates`: lists the lessons of a run's failures, or exports them as a patch."""

from pathlib import Path

import click

from ...compiler.errors import UserError
from ..options import existing_specs, find_run, formats, names_run
from ..terminal.output import show, show_bytes, show_json, tell
from ..views.lessons import export_page, lessons_page, why_no_patch


class ListsByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        has_command = bool(args) and args[0] in (*self.commands, *ctx.help_option_names)
        if not has_command and not ctx.resilient_parsing:
            args = ["list", *args]
        return super().parse_args(ctx, args)


@click.group("skill-candidates", cls=ListsByDefault)
def skill_candidates() -> None:
    """Turn a run's failures into lessons for its role cards.

    Without a command, this is `list`.
    """


@skill_candidates.command("list")
@names_run
@formats()
def list_(run: str | None, format: str) -> None:
    """Show the lessons, by role. RUN defaults to the latest."""
    from ...runtime.lessons.collect import lessons_of

    found = lessons_of(find_run(run).read())
    if format == "json":
        show_json(found)
    else:
        show(lessons_page(found))


@skill_candidates.command()
@names_run
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the patch. Default: stdout.",
)
@existing_specs
@formats()
def export(run: str | None, output: Path | None, specs: Path | None, format: str) -> None:
    """Write the lessons as a patch to the role cards. It is never applied for you.

    \b
    Example:
      orchestrate skill-candidates export --output lessons.patch
      git apply lessons.patch
    """
    from ...runtime.lessons.collect import lessons_of
    from ...runtime.lessons.patch import patch_for

    if output == Path("-"):
        output = None
    state = find_run(run).read()
    root = Path(state.repository)
    found = lessons_of(state)
    if output and output.suffix.lower() in (".yaml", ".yml"):
        raise UserError(
            f"--output names the patch, and {output} could be a spec.", "Try --output lessons.patch."
        )
    patch = patch_for(root, specs, state.plan.team.name, found.lessons)
    # Even an empty patch overwrites an older one, which could otherwise be mistaken for this run's.
    if output and (patch.content or output.exists()):
        output.write_bytes(patch.content)
    if format == "json":
        written = str(output) if output and patch.content else None
        text = patch.content.decode(errors="replace")
        show_json(
            {"run": found.run, "output": written, "files": patch.files, "lessons": patch.added, "patch": text}
        )
    elif output:
        show(export_page(found, patch, root, output))
    elif patch.content:
        show_bytes(patch.content)
    else:
        tell(why_no_patch(found))
