"""The entry point. It finds the command, and prints errors as a cause and a remedy."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from ..compiler.errors import UserError
from .commands import COMMANDS, SECTIONS
from .exit_status import INTERRUPTED, REFUSED

EXAMPLES = """\b
Examples:
  orchestrate demo
  orchestrate bugfix --task "Dates lose their zone"
  export ORCHESTRATE_EXECUTE_LIVE=1
  orchestrate team 3:codex "Add CSV export"
  orchestrate apply

Exit status: 0 passed or previewed, 1 failed or cancelled, 2 refused, 3 waiting or paused, 130 interrupted.
"""


class Orchestrate(click.Group):
    def __call__(self, *args: Any, **options: Any) -> Any:
        # Modules, specs and events live until exit, so frequent garbage collection would only waste time.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **options)

    def main(self, *args: Any, **options: Any) -> Any:
        _prepare_streams()
        try:
            return super().main(*args, **options)
        except UserError as user_error:
            _exit_with_error(user_error)
        except OSError as error:
            _exit_with_error(_explain_os_error(error))
        except UnicodeEncodeError as error:
            _exit_with_error(_explain_encoding_error(error))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module_name, _, attribute = COMMANDS[cmd_name].partition(":")
        module = import_module(f".commands.{module_name}", __package__)
        return getattr(module, attribute or cmd_name.replace("-", "_"))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Arguments that do not start with a command go to `run`."""
        if args:
            is_for_run = args[0] not in (*COMMANDS, *ctx.help_option_names, "--version")
        else:
            is_for_run = not ctx.resilient_parsing  # Shell completion must still offer the commands.
        if is_for_run:
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        name_width = max(map(len, COMMANDS))
        for title, names in SECTIONS.items():
            rows: list[tuple[str, str]] = []
            for name in names:
                if command := self.get_command(ctx, name):
                    rows.append((name.ljust(name_width), command.get_short_help_str(80)))
            with formatter.section(title):
                formatter.write_dl(rows)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from .commands.completion import first_words

        return [*super().shell_complete(ctx, incomplete), *first_words(ctx, incomplete)]


def _prepare_streams() -> None:
    """Points closed streams at /dev/null, or the next file to be opened would take their descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8"))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def _explain_os_error(error: OSError) -> UserError:
    cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    return UserError(cause, "Check the path, its permissions and the room on its disk, then try again.")


def _explain_encoding_error(error: UnicodeEncodeError) -> UserError:
    """Python decodes a name that is not UTF-8 to surrogate characters, which cannot be encoded again."""
    excerpt = error.object[max(error.start - 60, 0) : error.end + 30]
    return UserError(
        f"This is not valid {error.encoding.upper()}: {excerpt!a}.",
        "Rename the file or folder, or give the argument or variable in UTF-8, then try again.",
    )


def _exit_with_error(error: UserError) -> NoReturn:
    from .terminal.output import abandon, tell
    from .views.messages import error_page

    try:
        sys.stdout.flush()
    except OSError:
        abandon(sys.stdout)
    tell(error_page(error))
    sys.exit(REFUSED)


@click.group(
    "orchestrate",
    cls=Orchestrate,
    epilog=EXAMPLES,
    subcommand_metavar="[COMMAND | BLUEPRINT] [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="teamwright", message="Teamwright %(version)s")
def main() -> None:
    """Run teams of coding agents from YAML specs, and verify what they hand back.

    Without a command, this is `orchestrate run`: it previews a blueprint. Nothing runs live unless
    ORCHESTRATE_EXECUTE_LIVE=1 is set.
    """
