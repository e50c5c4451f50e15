"""The errors that tools raise. They have their own module so that importing them loads no tool."""


class ToolError(Exception):
    """One tool call failed. The model is told why, and continues."""


class Unavailable(Exception):
    """A tool set cannot be offered at all, so the attempt fails before a model is paid."""
