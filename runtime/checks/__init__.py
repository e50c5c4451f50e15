"""Runs the commands of a gate on one tree, for the runner and for the agents' own `checks` tools."""
