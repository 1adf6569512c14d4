"""How the hosts of a job know one another: mutual TLS, with keys that follow from one secret.

Each host derives the same certificate authority from the secret and the job's name, and signs its
own certificate with it. So no key travels between hosts, and none outlives its process.
"""

import datetime
import hmac
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

from jaxgene.core import files
from jaxgene.core.errors import JaxgeneError

VARIABLE = "JAXGENE_SECRET"
PEER = "jaxgene://job/"  # stands in a certificate for the host's name, which may be any
_SHORTEST = 32  # characters; a stranger who sees a certificate can try guesses at leisure


def secret_file() -> Path:
    return platformdirs.user_config_path("jaxgene", appauthor=False) / "secret"


def how_to_share() -> str:
    return (
        f"Where hosts share no home folder, copy {secret_file()} from host 0, or give all of them "
        f"the same {VARIABLE}, of {_SHORTEST} or more random characters."
    )


def secret(make: bool) -> bytes:
    """From the environment, or else from the user's file. With `make`, a missing file is made."""
    path, found = secret_file(), os.fsencode(os.environ.get(VARIABLE, ""))
    origin = VARIABLE if found else path
    if not found:
        try:
            if make and not path.exists():
                _make(path)
            found, shared = path.read_bytes(), path.stat().st_mode & 0o077
        except OSError as error:
            raise JaxgeneError(
                f"the hosts of a job need a secret, and {path} cannot be used: {error.strerror}. "
                f"{how_to_share()}"
            ) from None
        if shared:
            raise JaxgeneError(
                f"other users can open {path}, and so could join this job. Delete it to have a new "
                f"one made, or set {VARIABLE}."
            )
    if len(found.strip()) < _SHORTEST:
        raise JaxgeneError(f"{origin} is too short. Give it {_SHORTEST} or more random characters.")
    return found.strip()


def _make(path: Path) -> None:
    """It appears whole, and of two jobs that start together, the first one's stays."""
    files.make_folder(path.parent)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # for its owner alone
        print(secrets.token_hex(32), file=draft, flush=True)
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return


def certificates(secret: bytes, job: str) -> dict[str, bytes]:
    """This host's `cert` and `key`, and the job's authority `ca`, as PEM."""
    # Here, since a run on one host would otherwise hold their 8 MB.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    seed = int.from_bytes(hmac.digest(secret, os.fsencode(job), "sha256"))
    authority = ec.derive_private_key(1 + (seed >> 1), ec.SECP256R1())  # below the curve's order
    own = ec.generate_private_key(ec.SECP256R1())

    def signed(name: str, key: ec.EllipticCurvePrivateKey, use: x509.ExtensionType) -> bytes:
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=jaxgene job"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            # Hosts' clocks may disagree, and a job may last for months.
            .not_valid_before(datetime.datetime(1970, 1, 2))
            .not_valid_after(datetime.datetime(9999, 1, 1))
            .add_extension(use, critical=key is authority)
            .sign(authority, hashes.SHA256())
            .public_bytes(serialization.Encoding.PEM)
        )

    names = x509.SubjectAlternativeName([x509.UniformResourceIdentifier(f"{PEER}host")])
    return {
        "ca": signed("jaxgene job", authority, x509.BasicConstraints(ca=True, path_length=0)),
        "cert": signed("jaxgene host", own, names),
        "key": own.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        ),
    }


def nameless_file(data: bytes) -> str:
    """A path that only this process can open, for as long as it lives. JAX reads its certificates
    again from time to time, and a file with a name would outlast a kill."""
    with files.writing(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        return f"/dev/fd/{os.dup(file.fileno())}"
