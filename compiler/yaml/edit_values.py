"""The former home of `editor.read_values` and `editor.set_values`."""

from .editor import read_values as data_of
from .editor import set_values as rewritten

__all__ = ["data_of", "rewritten"]
