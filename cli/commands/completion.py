"""`orchestrate completion`: prints the shell's completion script."""

from typing import Any

import click

from ..completers import spec_names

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

    completion_class = get_completion_class(shell)
    assert completion_class
    script = completion_class(ctx.find_root().command, {}, "orchestrate", "_ORCHESTRATE_COMPLETE").source()
    if shell == "zsh":
        # zsh recognises a completion script by its first line, so the addition goes after that.
        script = script.replace("\n", f"\n{_START_ZSH_COMPLETION}\n", 1)
    click.echo(script)


def first_words(ctx: click.Context, incomplete: str) -> list[Any]:
    """Completes blueprints and the options of `run`, which can come first because `run` may be left out."""
    from click.shell_completion import CompletionItem

    from .run import run

    options = run.shell_complete(click.Context(run), incomplete)
    blueprints = spec_names("blueprints", None, incomplete)
    items = [option for option in options if option.value not in ctx.help_option_names]
    return items + [CompletionItem(name) for name in blueprints]
