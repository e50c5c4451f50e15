"""A refusal as data, for JSON."""

from typing import Self

from msgspec import Struct

from ..compiler.refusal import Refusal


class Problem(Struct, frozen=True):
    cause: str
    remedy: str

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(refusal.cause, refusal.remedy)
