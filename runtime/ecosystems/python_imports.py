"""The old name of `discovery.project_problem`."""

from .discovery import project_problem as problem

__all__ = ["problem"]
