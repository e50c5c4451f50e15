"""`orchestrate ui`: serves the web page."""

from pathlib import Path

import click


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port. Default: any free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def ui(port: int, no_browser: bool) -> None:
    """Set up, watch and steer runs in a web page.

    It listens on loopback and prints an address with a token. The page can start and resume runs only
    if ORCHESTRATE_EXECUTE_LIVE=1 is set here. A run goes on when the server ends.

    \b
    Example:
      ORCHESTRATE_EXECUTE_LIVE=1 orchestrate ui
    """
    from ...compiler.installation.extras import require
    from ...runtime.git.repository import Repository

    require("ui", "starlette")
    require("ui", "uvicorn")
    from ..web.server import serve

    serve(Repository.find(Path.cwd()), port, open_browser=not no_browser)
