import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from enactor import Engine
from support.web import WebServer, call


@pytest.fixture
def certificate(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, pem = x509.Name.from_rfc4514_string("CN=test"), serialization.Encoding.PEM
    unsigned = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    for_loopback = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    signed = unsigned.add_extension(for_loopback, False).sign(key, hashes.SHA256())
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (file := tmp_path / "server.pem").write_bytes(signed.public_bytes(pem) + private)
    return file


@pytest.mark.parametrize("trusted", [True, False])
def test_a_secret_goes_over_tls_only_to_a_server_that_proves_itself(
    sqlite_url, options, certificate, monkeypatch, trusted
):
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    server, context = WebServer(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = f"https://{server.host}"
    with server, Engine(sqlite_url, **options) as engine:
        engine.connections.put("crm", {"kind": "bearer", "hosts": [url], "token": "9f8e7d6c"})
        run = engine.run(call(url, "POST", connection="crm"))
    sent = [each.headers["authorization"] for each in server.received]
    assert (run.status, sent) == (("completed", ["Bearer 9f8e7d6c"]) if trusted else ("failed", []))
