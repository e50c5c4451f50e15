"""Checks specs and handoffs against JSON Schemas, and explains the violations in plain words.

Start with `schema_check.py` for specs, and `answers.py` for what agents hand back. Both call
`validation.py`, the one place that runs the validator. `refs.py` is the one place that follows a `$ref`.
"""
