"""`orchestrate completion`, and the names that a shell is offered."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..compiler.refusal import Refusal

Completer = Callable[[click.Context, click.Parameter, str], list[str]]
_START_ZSH_COMPLETION = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }"


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, blueprints and runs.

    \b
    Examples:
      eval "$(orchestrate completion bash)"
      eval "$(orchestrate completion zsh)"
      orchestrate completion fish | source
    """
    from click.shell_completion import get_completion_class

    form = get_completion_class(shell)
    assert form
    script = form(ctx.find_root().command, {}, "orchestrate", "_ORCHESTRATE_COMPLETE").source()
    # The first line stays first: it is how zsh knows the script in a folder of completions.
    click.echo(script.replace("\n", f"\n{_START_ZSH_COMPLETION}\n", 1) if shell == "zsh" else script)


def specs(kind: str) -> Completer:
    return lambda ctx, _, incomplete: spec_names(kind, ctx.params.get("specs"), incomplete)


def runs(_ctx: click.Context, _param: click.Parameter, incomplete: str) -> list[str]:
    from ..runtime.home import Runs

    root = _root()
    return [run.id for run in Runs.of(root).all() if run.id.startswith(incomplete)] if root else []


def first_words(ctx: click.Context, incomplete: str) -> list[Any]:
    """`run` may be left out, so a blueprint or one of its options can come first."""
    from click.shell_completion import CompletionItem

    from .run import run

    options = run.shell_complete(click.Context(run), incomplete)
    blueprints = spec_names("blueprints", None, incomplete)
    return [
        *(it for it in options if it.value not in ctx.help_option_names),
        *map(CompletionItem, blueprints),
    ]


def spec_names(kind: str, folder: Path | None, incomplete: str) -> list[str]:
    """From file names alone, so that a broken spec cannot break the shell."""
    from ..compiler.sources import BUILT_IN

    own = folder or (_root() or Path.cwd()) / "specs"
    files = (file for specs in (BUILT_IN, own) for file in (specs / kind).glob("*.y*ml"))
    return sorted({file.stem for file in files if file.stem.startswith(incomplete)})


def _root() -> Path | None:
    from ..runtime.git.repository import Repository

    try:
        return Repository.find(Path.cwd()).root
    except Refusal:
        return None
