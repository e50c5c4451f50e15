"""Decides where a job runs (backend.py), and runs jobs on other machines.

With `--dispatch`, the process that owns the run is the coordinator. It keeps the engine, the journal and the
branch, and gives agent, command and check jobs to workers. Temporal carries only names, and decides which
worker gets a job. All content (briefs, commits, logs and outcomes) goes through a git remote (transport.py).

One job, from start to end:

1. The coordinator (dispatcher.py) pushes a `JobRequest` with the commits that it needs, records it in the
   outbox, and starts a Temporal activity that names it.
2. A worker (worker.py) takes the activity, fetches the request, and runs it with the same `JobRunner` as a
   local run (worker_session.py). Every two seconds it pushes a `JobUpdate` with any new log text.
3. The last update holds the outcome, and the activity returns its name.
4. The coordinator reads the updates (inbox.py), and measures the change again (remeasure.py).

When something dies:

- A worker: its heartbeats stop, and Temporal gives the job to another. A job of a `once` stage fails instead,
  because it may already have had its effect.
- The coordinator: the jobs keep running. A resume finds them in the outbox (outbox.py) and collects their
  outcomes, or cleanup.py cancels them.
- The server or the remote: calls are retried for the runtime's `patience`, and worker_monitor.py reports why
  the run is waiting.

Ref names and stored records call a request an "order", an update a "letter", and the run's config "terms".
server.py and the modules that import it need the `temporal` extra, so they are imported only on demand.
"""
