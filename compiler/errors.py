"""The error that users are meant to see, and the one that expressions and templates raise."""


class UserError(Exception):
    """An error that the user can fix. It says what is wrong, and then what to do about it."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}"


class EvaluationError(Exception):
    """An expression or a template cannot be evaluated. `offset` is the place in its text, if known."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.offset = offset
