"""The rules of a run: state and events in, events and jobs out, with no I/O and no clock.

Start with `api.py`. It explains how the engine works, and it is the only module that other packages import.
"""
