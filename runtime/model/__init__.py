"""The data of a run: events, jobs, the state, and the fold from events to state."""
