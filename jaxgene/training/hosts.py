"""Several hosts, through `jax.distributed`.

Every host runs the same evolution from the same seed, fights its share of each batch, and learns
the rest of the outcomes from the others.
"""

import atexit
import contextlib
import importlib.util
import inspect
import itertools
import os
import socket
import ssl
import threading
import time
from typing import Any

import jax

from jaxgene.core.errors import JaxgeneError
from jaxgene.sim.machine import devices
from jaxgene.training import credentials
from jaxgene.training.cluster import Place

PATIENCE = 30.0  # seconds without a pulse after which a host counts as lost
_PIECE = 1 << 21  # bytes; gRPC takes 4 MB at once
_LATEST = 300  # seconds that a host waits for the others to start
_FILES = ("cert", "key", "ca")
_exchanges = itertools.count()


def join(place: Place) -> None:
    """Join the job, unless this process already has."""
    if jax.distributed.is_initialized():
        return
    if os.name != "posix":
        raise JaxgeneError("a job of several hosts needs Linux or macOS. Train in one process.")
    proof = _credentials(place)
    devices.share_gpus()
    jax.config.update("jax_cpu_collectives_implementation", None)  # nothing here needs them
    jax.config.update("jax_enable_preemption_service", False)  # it takes SIGTERM, and goes on
    jax.distributed.initialize(
        place.coordinator,
        place.total,
        place.number,
        local_device_ids=[],  # all that this process can see; under Slurm, JAX would take just one
        cluster_detection_method="deactivate",
        initialization_timeout=_LATEST,
        coordinator_bind_address=bind_address(place),
        heartbeat_timeout_seconds=round(4 * PATIENCE),
        **proof,
    )
    _start_pulse(_job().client, place.number)
    _start_devices()


def _start_devices() -> None:
    """Each host by itself. Together they would wait for one another's GPUs, which some may lack,
    and for nothing, since no array is shared. Only a TPU pod must start as one."""
    job = _job()
    joined = {name: getattr(job, name) for name in ("client", "process_id", "num_processes")}
    if not importlib.util.find_spec("libtpu"):
        vars(job).update(client=None, process_id=0, num_processes=1)
    try:
        devices.default()
    finally:
        vars(job).update(joined)


def bind_address(place: Place) -> str | None:
    """None is every interface. A host's own name will not do: Debian maps it to 127.0.1.1."""
    return place.coordinator if place.on_loopback else None


def _credentials(place: Place) -> dict[str, Any]:
    """JAX's options for mutual TLS. None are needed if the user has given JAX certificates."""
    if "mtls_cert_file" not in inspect.signature(jax.distributed.initialize).parameters:
        raise JaxgeneError(
            f"JAX {jax.__version__} cannot keep strangers out of a job of several hosts. Upgrade "
            "it to 0.12.2 or newer, or train in one process, which uses all of a node's devices."
        )
    given = [jax.config.values[f"jax_mtls_{name}_file"] for name in _FILES]
    if all(given):
        return {}
    if any(given):
        raise JaxgeneError("set all of JAX_MTLS_CERT_FILE, _KEY_FILE and _CA_FILE, or none.")
    # The others look for the secret only once host 0 listens, by when it has made one.
    with _connect(place) if place.number else contextlib.nullcontext() as connection:
        made = credentials.certificates(credentials.secret(make=not place.number), place.job)
        paths = {name: credentials.nameless_file(made[name]) for name in _FILES}
        if connection:
            _check_coordinator(place, connection, paths)
    options = {f"mtls_{name}_file": path for name, path in paths.items()}
    return options | {"mtls_peer_uri_prefix": credentials.PEER}


def _connect(place: Place) -> socket.socket:
    deadline = time.monotonic() + _LATEST
    while True:
        try:
            return socket.create_connection(place.address, PATIENCE)
        except OSError as error:
            if time.monotonic() > deadline:
                raise JaxgeneError(
                    f"host 0 did not answer at {place.coordinator} within {_LATEST} s: {error}. "
                    "Check that it has started, and that no firewall is in the way."
                ) from None
            time.sleep(0.2)


def _check_coordinator(place: Place, connection: socket.socket, paths: dict[str, str]) -> None:
    """With the wrong secret, JAX would try for minutes, and then abort without naming the cause."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False  # only the job's own hosts can sign for its authority
    context.load_verify_locations(paths["ca"])
    context.load_cert_chain(paths["cert"], paths["key"])
    context.set_alpn_protocols(["h2"])
    try:
        context.wrap_socket(connection).close()
    except OSError:
        raise JaxgeneError(
            f"what answers at {place.coordinator} is another job, or does not have this host's "
            f"secret. {credentials.how_to_share()}"
        ) from None


def rank() -> tuple[int, int]:
    """This host's number as it joined, and how many hosts there are."""
    return _job().process_id, _job().num_processes


def exchange(message: bytes) -> list[bytes]:
    """Every host's message, in the hosts' order. Every host must call this.

    They go through the coordinator's store. A collective would need equal devices on each host,
    and would wait behind the fights.
    """
    me, total = rank()
    if total == 1:
        return [message]
    client, turn = _job().client, next(_exchanges)
    pieces = [message[at : at + _PIECE] for at in range(0, len(message) + 1, _PIECE)]
    try:
        for k, piece in enumerate(pieces):
            client.key_value_set_bytes(f"jaxgene/{turn}/{me}/{k}", b"." + piece)
        messages = [message if host == me else _receive(turn, host) for host in range(total)]
        client.key_value_delete(f"jaxgene/{turn - 1}/{me}")  # all have read it, to have come here
    except jax.errors.JaxRuntimeError as error:
        raise HostLostError(0) from error
    return messages


def _job() -> Any:
    """The one use of private JAX. Its public exchanges are collectives, which need equal devices on
    each host and hang on a lost one; and `jax.process_index` need not be a host's number."""
    from jax._src import distributed

    return distributed.global_state


def _receive(turn: int, host: int) -> bytes:
    """However long it takes, so long as that host lives. The last piece is the short one."""
    pieces: list[bytes] = []
    pulse, heard = None, time.monotonic()
    while not pieces or len(pieces[-1]) == _PIECE:
        if piece := _get(f"jaxgene/{turn}/{host}/{len(pieces)}"):
            pieces.append(piece[1:])
        elif (now := _get(f"jaxgene/pulse/{host}")) != pulse:
            pulse, heard = now, time.monotonic()
        elif time.monotonic() - heard > PATIENCE:
            raise HostLostError(host)
    return b"".join(pieces)


def _get(key: str) -> bytes | None:
    try:
        return _job().client.blocking_key_value_get_bytes(key, 500)
    except jax.errors.JaxRuntimeError as error:
        if "DEADLINE_EXCEEDED" not in str(error):
            raise
        return None


def _start_pulse(client: Any, host: int) -> None:
    """It ends before Python does. A thread that is then inside JAX would abort the process."""
    key, ending = f"jaxgene/pulse/{host}", threading.Event()

    def pulse() -> None:
        with contextlib.suppress(jax.errors.JaxRuntimeError):  # the coordinator has gone
            for beat in itertools.count():
                client.key_value_set_bytes(key, b"beat %d" % beat, allow_overwrite=True)
                if ending.wait(PATIENCE / 10):
                    return

    thread = threading.Thread(target=pulse, daemon=True)
    thread.start()
    atexit.register(thread.join, PATIENCE)
    atexit.register(ending.set)  # which runs first


class HostLostError(JaxgeneError):
    """The job cannot go on, but its checkpoint is whole."""

    exit_code = 1

    def __init__(self, host: int) -> None:
        super().__init__(f"a host of this job was lost (number {host}). Start all of them again.")
