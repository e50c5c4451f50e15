"""The runtime's keys for TLS and an API key, against a listener that only notes who came."""

import asyncio
import json
import shutil
import ssl
import subprocess
from contextlib import suppress

import pytest
from sites import place, write  # noqa: F401

from teamwright.compiler.api import compile_runtime
from teamwright.compiler.errors import UserError

pytest.importorskip("temporalio", reason="Dispatch needs the `temporal` extra.")
hpack = pytest.importorskip("hpack")
pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")

PREFACE, HEADERS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 1
NO_SETTINGS = bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])
MUTUAL = {"tls_ca_env": "SERVER_PEM", "tls_cert_env": "CLIENT_PEM", "tls_key_env": "CLIENT_KEY"}


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """Each certificate is its own authority."""
    folder = tmp_path_factory.mktemp("pems")
    for name in ("server", "client"):
        command = f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes
            -subj /CN={name} -keyout {name}.key -out {name}.pem -addext subjectAltName=IP:127.0.0.1
            -addext basicConstraints=critical,CA:FALSE"""
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


async def first_headers(reader, writer):
    assert await reader.readexactly(len(PREFACE)) == PREFACE
    writer.write(NO_SETTINGS)
    while True:
        head = await reader.readexactly(9)
        body = await reader.readexactly(int.from_bytes(head[:3]))
        if head[3] == HEADERS:
            return dict(hpack.Decoder().decode(body))


@pytest.fixture
def connect(place, pems):  # noqa: F811
    """Gives the headers of the first request and the client's certificate, or the refusal."""
    from teamwright.runtime.dispatch.server import TemporalServer

    place.setenv(**{f"{it.stem}_{it.suffix[1:]}".upper(): it for it in pems.iterdir()})
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pems / "client.pem")
    context.load_cert_chain(pems / "server.pem", pems / "server.key")
    context.verify_mode = ssl.CERT_OPTIONAL
    context.set_alpn_protocols(["h2"])

    async def meet(keys, secure):
        heard = asyncio.get_running_loop().create_future()

        async def note(reader, writer):
            with suppress(AssertionError, OSError, EOFError, asyncio.InvalidStateError):
                heard.set_result((await first_headers(reader, writer), writer.get_extra_info("peercert")))
            writer.close()

        async with await asyncio.start_server(note, "127.0.0.1", ssl=context if secure else None) as listener:
            address = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
            spec = {"kind": "temporal", "address": address, "git_remote": "jobs.git"} | keys
            write(place.user, {"specs/runtimes/farm.yaml": json.dumps(spec)})
            connecting = asyncio.create_task(
                TemporalServer.connect(compile_runtime(place.user, None, "farm"))
            )
            await asyncio.wait([heard, connecting], timeout=20, return_when=asyncio.FIRST_COMPLETED)
            connecting.cancel()
            return heard.result() if heard.done() else connecting.exception()

    return lambda secure=True, **keys: asyncio.run(meet(keys, secure))


def test_a_private_authority_and_a_clients_certificate_are_used(connect):
    _, certificate = connect(**MUTUAL)
    assert certificate["subject"] == ((("commonName", "client"),),)


def test_a_server_that_the_authority_did_not_sign_is_refused(connect):
    assert "No Temporal server answers" in connect(tls_ca_env="CLIENT_PEM").cause


def test_tls_alone_trusts_the_machines_authorities(connect, place, pems):  # noqa: F811
    place.setenv(SSL_CERT_FILE=pems / "server.pem")
    headers, certificate = connect(tls=True)
    assert headers[":scheme"] == "https" and "authorization" not in headers and not certificate


def test_an_api_key_goes_in_the_clear_only_with_tls_turned_off(connect, place):  # noqa: F811
    place.setenv(FARM_KEY="made-up-key\n")
    assert isinstance(connect(secure=False, api_key_env="FARM_KEY"), UserError)
    headers, _ = connect(secure=False, api_key_env="FARM_KEY", tls=False)
    assert headers["authorization"] == "Bearer made-up-key"


def test_a_variable_that_names_no_file_is_refused_without_its_value(connect, place):  # noqa: F811
    place.setenv(CLIENT_KEY="the key itself")
    refusal = str(connect(**MUTUAL))
    assert "CLIENT_KEY names cannot be read" in refusal and "itself" not in refusal
