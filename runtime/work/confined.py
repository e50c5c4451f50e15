"""Runs a command that may execute what agents wrote."""

from collections.abc import Callable, Mapping

from ...compiler.plan import Command
from ...compiler.wording import command_line
from .. import confinement
from ..confinement import private_files
from ..confinement.access import Rules
from ..confinement.rules import for_command
from ..jobs import Failure
from ..processes.output import Lines, Reader, Stream, Tail
from ..processes.process import Launch, Process, argv_of, with_output
from ..secrets import mask
from ..site import Site
from . import environment


async def run_confined(
    command: Command,
    site: Site,
    env: Mapping[str, str],
    timeout: float,
    idle_timeout: float | None = None,
    stdout: Reader | None = None,
    watch: Callable[[str], str] | None = None,
    within: str = "",
) -> Failure | None:
    """A failure tells how the command ended, and the end of what it printed.

    `stdout` gets that stream alone. `watch` gets each line of both, and gives the text to show for it.
    """
    argv = argv_of(command)
    opened: Rules = {}
    if confinement.is_on(site):
        await private_files.prepare(site, command_line(command))
        opened = for_command(argv[0], env, site)
    launch = Launch(
        argv=confinement.confined(argv, site, opened),
        folder=site.folder / within if within else site.folder,
        env=environment.for_confined(site, env),
        timeout=timeout,
        idle_timeout=idle_timeout,
    )
    ending = Tail()

    def show(text: str) -> None:
        site.log.write(text)
        ending.write(text)

    lines = Lines(lambda line: show(watch(line))) if watch else None
    out = Stream(lines.write if lines else show)
    failure = await (Process(launch, Stream(show, stdout), out) if stdout else Process(launch, out)).run()
    if lines:
        lines.finish()
    if failure is None:
        return None
    advice = confinement.advice(ending.text, site)
    site.log.write(f"\n{failure.detail}{advice}\n")
    return with_output(failure, mask(ending.text.rstrip()) + advice)
