"""Read-only questions about a run or a plan, for the views."""
