"""A cluster's address and its TLS. Whoever reaches a scheduler can run code on it, so only loopback may go without."""

import ipaddress
import ssl
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from distributed.security import Security

from workbench.errors import WorkbenchError
from workbench.files import FilePath

USUAL_PORT = 8786


class Address(NamedTuple):
    protocol: str
    host: str
    port: int
    security: Security

    def __str__(self) -> str:
        return f"{self.protocol}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


def checked_address(text: str, certificate: FilePath | None) -> Address:
    """Opens no connection and looks up no name. With no protocol in the text, a certificate means TLS."""
    text = str(text).strip()
    try:
        parts = urlsplit(text if "://" in text else f"{'tls' if certificate else 'tcp'}://{text}")
        host, port = parts.hostname, USUAL_PORT if parts.port is None else parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("tcp", "tls"):
        raise WorkbenchError(f"{text!r} is not a scheduler's address. Write it as tls://host:{USUAL_PORT}.")

    if parts.scheme == "tls":
        return Address("tls", host, port, _security(certificate))
    if not _is_loopback(host):
        raise WorkbenchError(
            f"{text} has no TLS, and whoever reaches a scheduler can run code on it. "
            "Use a tls:// address with the class's certificate, or a tunnel to 127.0.0.1."
        )
    return Address("tcp", host, port, Security(require_encryption=False))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _security(certificate: FilePath | None) -> Security:
    """One file is everyone's key, certificate and authority. Without it, Dask's own configuration must name them."""
    if certificate is None:
        security = Security(require_encryption=True)
        if not security.tls_ca_file:
            raise WorkbenchError("TLS needs the class's certificate. Pass its file, or set WORKBENCH_CERTIFICATE.")
        return security

    file = str(Path(certificate).expanduser())
    try:
        ssl.create_default_context().load_cert_chain(file, password="")
    except OSError as error:
        reason = "it does not hold both, in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise WorkbenchError(f"Cannot read a key and a certificate from {file}: {reason}.") from None
    roles = {f"tls_{role}_cert": file for role in ("client", "scheduler", "worker")}
    return Security(require_encryption=True, tls_ca_file=file, **roles)
