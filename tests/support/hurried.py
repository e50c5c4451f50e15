"""Coordinators and workers that pause less between their rounds, which a test would only sit out."""

from multiprocessing import forkserver

import forking

_preloaded = forkserver._forkserver._preload_modules
forkserver.set_forkserver_preload(
    [*_preloaded, "teamwright.runtime.dispatch.dispatcher", "teamwright.runtime.dispatch.worker"]
)


def hurry(monkeypatch):
    monkeypatch.setattr(forking, "_in_a_session", _hurried)


def _hurried(*command):
    """In the forked process, where `forking` is as it was written."""
    from teamwright.runtime.dispatch import dispatcher, inbox, server, transport, worker, worker_session

    worker_session.UPDATE_INTERVAL = worker.UPDATE_INTERVAL = worker.ROUND_SECONDS = 0.3
    inbox.UPDATE_INTERVAL, transport.RETRY_SECONDS, dispatcher.OFFER_SECONDS = 0.5, 0.1, 0.02
    server.SILENT_RETRY_MILLIS = 200
    forking._in_a_session(*command)
