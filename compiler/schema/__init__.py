"""Checks specs and handoffs against JSON Schemas, and words the violations."""
