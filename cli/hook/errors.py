"""The exception with which every check reports that it cannot prove a command safe."""


class NotProvablySafe(Exception):
    """The hook gives no answer, so Claude Code's usual permission rules decide."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise NotProvablySafe(reason)
