"""The rules of a run: state and events in, events and jobs out. No I/O and no clock.

`machine.py` is the way in. Each rule is straight-line code that reads the state and asks the rule context for
what it needs. Where that is not there yet the rule stops, and is run again from its top once it is.
"""
