"""The engine's public module."""

from .assignments import expand_stage
from .briefs import closing as brief_closing
from .briefs import for_review as review_brief
from .briefs import for_work as work_brief
from .calls import acts_once
from .checks import final_outcome
from .gates import objection
from .machine import Engine, EngineStep
from .scope import RunScope

__all__ = [
    "Engine",
    "EngineStep",
    "RunScope",
    "acts_once",
    "brief_closing",
    "expand_stage",
    "final_outcome",
    "objection",
    "review_brief",
    "work_brief",
]
