"""`orchestrate completion`."""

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

    form = get_completion_class(shell)
    assert form
    script = form(ctx.find_root().command, {}, "orchestrate", "_ORCHESTRATE_COMPLETE").source()
    # The first line stays first: it is how zsh knows the script in a folder of completions.
    click.echo(script.replace("\n", f"\n{_START_ZSH_COMPLETION}\n", 1) if shell == "zsh" else script)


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
