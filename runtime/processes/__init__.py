"""Starts and ends every process but git's, and logs and masks their output. Start with process.py.

Why not asyncio's subprocesses
    They suit a child that cleans up after itself, and a job often does not. asyncio reaps a child at once,
    after which its id may belong to a stranger and its process group cannot safely be signalled. Its
    `wait()` and `communicate()` also wait for the pipes to close, which a daemon can put off for ever.
    `Process` therefore uses `subprocess.Popen`, kills the group before it reaps the child, and then reads
    only what is already in the pipes (pipes.py).

How a job's processes are found and ended
    Each command starts in its own session, and carries a number that all its descendants inherit, even a
    daemon that leaves the session (process_tree.py). On a timeout or a cancellation the process group gets
    SIGTERM, and SIGKILL a second later. However the command ended, every process that still carries its
    number is then killed.

The reaper
    If this process is killed, none of that cleanup runs. So a small shell, started with the first command,
    waits on a pipe from this process. When the pipe closes, it kills every process that carries one of
    our numbers (reaper.py).

What the fast paths buy
    1,000 runs of `true` take about 1.2 s of CPU time on Linux. Each of these saves a real part of that:

    - After a command that took under a second, only the process ids issued since its start are
      searched, and not all of /proc. This saves about 5 s, and more on a machine with more processes.
    - The event loop learns of an exit through a pidfd. The fallback, a thread for each child, costs 0.3 s
      more and cannot kill the group before it reaps the child.
    - Pipes are polled and timers are set only once a command has run for 10 ms. This saves about 0.1 s.

The other modules
    clock.py measures time limits without the time that the run spent suspended, and idleness.py detects a
    hung job. output.py, masking.py and log.py take output to the log in bounded memory and without secrets.
    listeners.py, sockets.py and tcp_sockets.py watch which ports jobs listen on, for checks/isolation.py.
    probe.py and threads.py are for short blocking work.
"""
