"""Runs the commands of a gate on one tree, for the runner and for the agents' own `checks` tools.

Start with run.py. isolation.py repeats a check that another job's server may have disturbed.
"""
