"""Turns a run's failures into lessons, and the lessons into a patch for the roles' prompts.

Start at `collect.py`. `advice_rules.py` is the table of what each failure teaches, and `patch.py` writes the
lessons into the specs.
"""
