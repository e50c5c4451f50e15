"""Runs a command that may execute what agents wrote."""

from collections.abc import Callable, Mapping

from ...compiler.plan import Command
from ...compiler.text.wording import command_line
from .. import sandbox
from ..context.job_context import JobContext
from ..model.jobs import Failure
from ..processes.masking import mask
from ..processes.output import Lines, Reader, Stream, Tail
from ..processes.process import Launch, Process, argv_of, with_output
from . import environment, private_files
from .access import Rules
from .rules import for_command


async def run_sandboxed(
    command: Command,
    context: JobContext,
    env: Mapping[str, str],
    timeout: float,
    idle_timeout: float | None = None,
    stdout: Reader | None = None,
    watch: Callable[[str], str] | None = None,
    within: str = "",
) -> Failure | None:
    """Returns None on success. A failure holds how the command ended, and the end of what it printed.

    `stdout` gets that stream alone. `watch` gets each line of both, and returns the text to show for it.
    `within` is the working folder, from the checkout's root.
    """
    argv = argv_of(command)
    opened: Rules = {}
    if sandbox.is_on(context):
        await private_files.prepare(context, command_line(command))
        opened = for_command(argv[0], env, context)
    launch = Launch(
        argv=sandbox.wrap_command(argv, context, opened),
        folder=context.folder / within if within else context.folder,
        env=environment.for_sandbox(context, env),
        timeout=timeout,
        idle_timeout=idle_timeout,
    )
    tail = Tail()

    def show(text: str) -> None:
        context.log.write(text)
        tail.write(text)

    lines = Lines(lambda line: show(watch(line))) if watch else None
    shown = Stream(lines.write if lines else show)
    process = Process(launch, Stream(show, stdout), shown) if stdout else Process(launch, shown)
    failure = await process.run()
    if lines:
        lines.finish()
    if failure is None:
        return None
    advice = sandbox.advice(tail.text, context)
    context.log.write(f"\n{failure.detail}{advice}\n")
    return with_output(failure, mask(tail.text.rstrip()) + advice)
