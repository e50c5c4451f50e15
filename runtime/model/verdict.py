"""Why a run that passed is not verified. Every view shows these reasons in these words."""

from collections.abc import Sequence

from ...compiler.text.wording import at_most
from .events import GateResult, Unverified

MOST_NAMED = 10


def unmeasured(final_gates: Sequence[GateResult]) -> list[Unverified]:
    """A run needs at least one `run` gate, and each of them must have run on the final tree."""
    commands = [gate for gate in final_gates if gate.kind == "run"]
    if not commands:
        return [Unverified("no-gate", "No gate ran a command on the final tree.")]
    skipped = {gate.name: gate.detail for gate in commands if gate.passed is None}
    return [
        Unverified("not-run", f"The gate {name} did not run on the final tree. {why}".strip())
        for name, why in skipped.items()
    ]


def needs_untracked(gate: str, paths: Sequence[str]) -> Unverified:
    named = ", ".join(at_most(MOST_NAMED, list(paths)))
    return Unverified(
        "untracked",
        f"The gate {gate} fails on the branch alone. It needs untracked files that are not on it: {named}.",
    )


def branch_changed(branch: str) -> Unverified:
    return Unverified("branch", f"The branch {branch} now has other content than the run checked.")


def branch_deleted(branch: str) -> Unverified:
    return Unverified("branch", f"The branch {branch} was deleted, and its work was not merged.")
