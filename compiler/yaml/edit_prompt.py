"""The former home of `editor.append_to_prompt`."""

from .editor import append_to_prompt as with_lines

__all__ = ["with_lines"]
