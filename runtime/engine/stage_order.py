"""Moved to `model/stage_order.py`."""

from ..model.stage_order import ancestors, built_on, draft_of, in_order, with_dependents

__all__ = ["ancestors", "built_on", "draft_of", "in_order", "with_dependents"]
