"""Decides which certificates are trusted, and says why a TLS connection failed."""

import functools
import ssl
from pathlib import Path

from vimp_tui.errors import JoinError, UsageError

# True trusts the system's authorities, False anything, and a context those of `--ca`.
Trust = ssl.SSLContext | bool

# OpenSSL's X509_V_ERR_* codes.
_NOT_YET_VALID, _EXPIRED = 9, 10
_OTHER_NAME = (62, 64)
_UNKNOWN_SIGNER = (2, 7, 18, 19, 20, 21)
# What OpenSSL's versions make of an answer in plain HTTP.
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG")


def trust(ca: str | Path | None, insecure: bool) -> Trust:
    if insecure or ca is None:
        return not insecure
    try:
        return _context(ca)
    except ssl.SSLError as error:
        raise UsageError(f"{ca} holds no PEM certificate; give --ca the CA's file") from error
    except OSError as error:
        raise UsageError(f"cannot read {ca}: {error.strerror}") from error


@functools.cache
def system_context() -> ssl.SSLContext:
    return _context(None)


def _context(ca: str | Path | None) -> ssl.SSLContext:
    """Verifies alike on every Python, and as curl does.

    From 3.13 the default is strict, which refuses a CA made by plain `openssl req -x509`.
    """
    context = ssl.create_default_context(cafile=ca)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def explain_tls(error: ssl.SSLError, peer: str, host: str, trust: Trust) -> JoinError:
    """`peer` is how to name the other side, and `host` the name that its certificate must have."""
    if isinstance(error, ssl.SSLCertVerificationError):
        problem = _certificate_problem(error, host, ca_given=isinstance(trust, ssl.SSLContext))
        return JoinError(f"the certificate of {peer} {problem}", "certificate")
    reason = getattr(error, "reason", None) or "no reason given"
    if reason in _NOT_TLS:
        return JoinError(f"{peer} does not speak TLS; try http://", "no_tls")
    if reason == "TLSV13_ALERT_CERTIFICATE_REQUIRED":
        return JoinError(f"{peer} wants a client certificate, which is not supported", "tls")
    words = reason.lower().replace("_", " ")
    return JoinError(f"TLS with {peer} failed ({words}); check its TLS settings", "tls")


def _certificate_problem(error: ssl.SSLCertVerificationError, host: str, ca_given: bool) -> str:
    code, reason = error.verify_code, error.verify_message
    if code == _EXPIRED:
        return "has expired, or its CA's has; renew it, or check this machine's clock"
    if code == _NOT_YET_VALID:
        return "is not valid yet, or its CA's is not; check this machine's clock"
    if code in _OTHER_NAME:
        return f"is not for {host}; use a name that it lists, or add {host} to its subjectAltName"
    if code not in _UNKNOWN_SIGNER:
        return f"is not valid ({reason}); issue a new one, or pass --insecure"
    if ca_given:
        return (
            f"is not signed by the CA that was given ({reason}); check that file, "
            "and that the server sends its intermediate certificates"
        )
    return f"is not trusted ({reason}); pass --ca FILE, or --insecure"
