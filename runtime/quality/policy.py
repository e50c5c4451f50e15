"""A mode says which gates are checked, and a profile how strictly."""

from msgspec import Struct

ACCEPTANCE = "acceptance"
SPECS = "specs"
"""A mode lists gate specs by name. These two stand for the team's acceptance gates and for linting."""


class Profile(Struct, frozen=True, kw_only=True):
    leaves_out: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    """These gates fail if they find no command, or run no test."""
    forgives: bool = True
    """Whether to accept known failures, a pass on a rerun, and warnings about the specs."""


MODES = {
    "quick": ("lint", "tests"),
    "full": ("lint", "types", "build", "tests", "coverage"),
    "pre-pr": ("lint", "types", "build", "tests", "coverage", ACCEPTANCE, SPECS),
}
PROFILES = {
    "minimal": Profile(leaves_out=("lint", "types", "coverage")),
    "standard": Profile(),
    "strict": Profile(requires=("lint", "tests", ACCEPTANCE), forgives=False),
}
