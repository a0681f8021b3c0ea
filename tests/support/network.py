"""Servers on loopback that stand in for the model hub, a package index and a company's proxy."""

import datetime
import hashlib
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

# No name server knows it, so only the proxy leads there.
HOST = "mirror.test"
PROXY_VARIABLES = [
    spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str.lower, str.upper)
]


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class Files(Quiet):
    """Serves `server.files` by path, or answers everything with `server.refusal`."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        if self.server.refusal or (body := self.server.files.get(self.path)) is None:
            return self.answer(self.server.refusal or 404)
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"', "Content-Type": "text/html"}
        return self.answer(200, body, headers | self.server.headers)

    do_HEAD = do_GET


class Proxy(Quiet):
    """Leads every tunnel to `server.target`, whichever host is asked for."""

    def do_CONNECT(self):
        self.server.requests.append((self.path, self.headers))
        self.answer(self.server.refusal or 200)
        if self.server.refusal:
            return
        with socket.create_connection(self.server.target) as far, suppress(OSError):
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def serving(handler, tls=None, **fields):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update({"requests": [], "files": {}, "headers": {}, "refusal": None} | fields)
        server.url = f"http://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def behind_a_proxy(folder):
    """Gives a server at https://HOST, the proxy that leads there, and its authority's certificate."""
    authority = _certificate("Company", folder / "authority.pem")
    _certificate(HOST, folder / "server.pem", authority)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.pem", folder / "server.key")
    with serving(Files, tls) as server, serving(Proxy, target=server.server_address) as proxy:
        yield server, proxy, folder / "authority.pem"


@contextmanager
def nobody_listening():
    """Holds a port, so that no other program can answer on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def _certificate(name, file, authority=None):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    issuer, signer = authority or (subject, key)
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now - day, now + day)
    may_sign = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    for extension, is_critical in (
        (x509.BasicConstraints(not authority, None), True),
        (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
        (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False),
        (x509.SubjectAlternativeName([x509.DNSName(name)]), False) if authority else (may_sign, True),
    ):
        builder = builder.add_extension(extension, is_critical)
    pem = serialization.Encoding.PEM
    file.write_bytes(builder.sign(signer, hashes.SHA256()).public_bytes(pem))
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.with_suffix(".key").write_bytes(secret)
    return subject, key
