"""The former home of `api.cache.cached`."""

from .api.cache import cached

__all__ = ["cached"]
