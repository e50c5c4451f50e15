"""Loads YAML with the position of each value, and writes and edits it."""
