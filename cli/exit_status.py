"""The exit statuses of `orchestrate`."""

REFUSED, INTERRUPTED = 2, 130


EXIT_STATUS = {"passed": 0, "failed": 1, "cancelled": 1, "waiting": 3, "paused": 3, "interrupted": 130}
