"""Resolves spec files into one flow of stages.

Read in this order: `spec.py` (one spec), `catalog.py` (all specs, by kind and name), `team.py`
(inheritance), `outline.py` (one blueprint's stages) and `flow.py` (a blueprint with every `uses` inlined).
"""
