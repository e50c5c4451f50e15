"""The exit statuses of `orchestrate`."""

REFUSED = 2
INTERRUPTED = 130

# A command that runs a team exits with the code for the status in which the run stopped.
EXIT_STATUS = {"passed": 0, "failed": 1, "cancelled": 1, "waiting": 3, "paused": 3, "interrupted": 130}
