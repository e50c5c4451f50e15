"""The data of a run, with no rules and no processes.

Start with `events.py` (what the journal stores), then `state.py` (a run as it stands) and `fold.py` (how
each event changes it). `jobs.py` has the work that the engine asks for. The other modules answer questions
about this data that both the engine and the views ask.
"""
