"""Self-signed certificates for loopback, and a proxy that tunnels to it."""

import select
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from socketserver import StreamRequestHandler, ThreadingTCPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM


def private_pem(key):
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def certificate(file, *hosts):
    """Write a certificate for 127.0.0.1 and `hosts`, with its key, and return the file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={file.stem}")
    day = timedelta(days=1)
    names = [x509.IPAddress(ip_address("127.0.0.1")), *map(x509.DNSName, hosts)]
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    draft = draft.add_extension(x509.SubjectAlternativeName(names), critical=False)
    file.write_bytes(draft.sign(key, hashes.SHA256()).public_bytes(_PEM) + private_pem(key))
    return file


def use_tls(server, file, *, clients=None, required=True):
    """`clients` is the certificate that the server asks its clients for."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    if clients:
        context.load_verify_locations(clients)
        context.verify_mode = ssl.CERT_REQUIRED if required else ssl.CERT_OPTIONAL
    server.socket = context.wrap_socket(server.socket, server_side=True)


class _Tunnel(StreamRequestHandler):
    def handle(self):
        self.server.asked.append(self.rfile.readline().split()[1].decode())
        while self.rfile.readline().strip():
            pass
        with socket.create_connection(self.server.destination) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.connection: far, far: self.connection}
            while ready := select.select(list(other), [], [], 60)[0]:
                if not (data := ready[0].recv(1 << 16)):
                    return
                other[ready[0]].sendall(data)


class Proxy(ThreadingTCPServer):
    """Whatever host it is asked for, it connects to one server on loopback."""

    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.destination = server.server_address
        self.asked = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    def handle_error(self, *_):
        """Either side may hang up."""
