"""Lists the files of the user's repository that the sandbox's rules depend on."""

from functools import cache
from pathlib import Path

from ..git.command import Git, split
from .dependencies import MANIFESTS

_ALSO_LISTED = (".env*", "*.lock", "*.lockb", "pnpm-lock.yaml", "*.gradle", "*.gradle.kts", "deno.json*")


@cache
def notable_files(root: Path) -> tuple[Path, ...]:
    """Manifests, lock files and `.env*` files, at any depth. A folder that git does not track is left out."""
    patterns = [f":(glob)**/{name}" for name in (*MANIFESTS, *_ALSO_LISTED)]
    at_top = [path for name in (*MANIFESTS, *_ALSO_LISTED) for path in root.glob(name)]
    try:
        listing = Git(root).attempt("ls-files", "-z", "--cached", "--others", "--directory", "--", *patterns)
    except FileNotFoundError:  # Other code tells the user that git or the repository is missing.
        return tuple(at_top)
    listed = [root / path for path in split(listing.stdout) if not path.endswith("/")]
    return tuple(dict.fromkeys((*at_top, *listed)))
