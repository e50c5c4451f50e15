"""How every check says that it cannot vouch for a command."""


class NotProvablySafe(Exception):
    """The command is left to the person."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise NotProvablySafe(reason)
