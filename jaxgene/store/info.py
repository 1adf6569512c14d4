"""`run.json`: what a run knows of itself. `config.toml` only shows its settings to people."""

import contextlib
import logging
import platform
from importlib import metadata
from typing import Any

from jaxgene.core import checksums, files
from jaxgene.core.errors import DamageError, JaxgeneError
from jaxgene.core.layout import Layout
from jaxgene.core.version import __version__
from jaxgene.evolution.breed import BREEDING_VERSION
from jaxgene.settings import Settings
from jaxgene.settings.world import JAX_ENGINE_VERSION, PHYSICS_VERSION, REFEREE_VERSION

log = logging.getLogger(__name__)
FORMAT_VERSION = 2  # version 1 had no checksums, and left the settings to config.toml
Info = dict[str, Any]
_UNKNOWN = {"from_generation": 0, "device": "an unknown device", "physics_version": 1}


def read(layout: Layout) -> tuple[Info, Settings]:
    """From whichever of its two copies is sound. `custom` is None if a run of version 1 has lost
    its only one."""
    if not layout.holds_run:
        raise JaxgeneError(f"{layout.path} is not a run folder. Check the path.")
    for path in (layout.info, layout.info_copy):
        with contextlib.suppress(DamageError):
            if info := checksums.unsealed(files.read_bytes(path)):
                files.check_version(info["version"], FORMAT_VERSION, path)
                return info, Settings.parse(info["settings"], str(path))
    if layout.info_copy.exists():
        raise DamageError(f"{layout.info} and its copy are both damaged. Restore one of them.")
    return _version_1(layout), Settings.load(layout.config)


def _version_1(layout: Layout) -> Info:
    info: Info = {"version": 1, "custom": None, "history": [_UNKNOWN]}
    with contextlib.suppress(DamageError, KeyError, TypeError, ValueError):
        stored = files.read_json(layout.info)
        files.check_version(stored["version"], FORMAT_VERSION, layout.info)
        entries = [{key: entry[key] for key in _UNKNOWN} | entry for entry in stored["history"]]
        if entries[0:1] and entries[0]["from_generation"] == 0:
            info |= {"custom": dict(stored["custom"]), "history": entries}
    older = {"backend": "jax", "breeding_version": 1}
    return info | {"history": [older | entry for entry in info["history"]]}


def write(layout: Layout, info: Info, settings: Settings) -> None:
    """Only what differs. `config.toml` is away while it would contradict the run."""
    if info["version"] == 1:  # whose config.toml must stay until the run knows its settings
        _write(layout, info, Settings.load(layout.config))
    _write(layout, info | {"version": FORMAT_VERSION}, settings)


def _write(layout: Layout, info: Info, settings: Settings) -> None:
    config = settings.to_toml().encode()
    known = info.get("files", {}) | {layout.config.name: checksums.of(config)}
    fields = {"version": FORMAT_VERSION, "settings": settings.model_dump(), "files": known}
    data = checksums.sealed(info | fields, indent=2)
    wanted = {layout.info: data, layout.info_copy: data, layout.config: config}
    stale = [p for p in wanted if not p.is_file() or files.read_bytes(p) != wanted[p]]
    if layout.config in stale and info["version"] == FORMAT_VERSION:
        with files.writing(layout.config):
            files.patiently(layout.config.unlink, True)
    for path in stale:
        files.write(path, wanted[path])


def config_fault(layout: Layout, info: Info, settings: Settings) -> str:
    """How `config.toml` contradicts the run, if it does."""
    if not layout.config.exists():
        return ""
    if info["version"] == 1:  # which wrote every setting, and this one last
        whole = "tensorboard" in files.read_toml(layout.config).get("output", ())
        return "" if whole else "it is cut short"
    try:
        shown = Settings.load(layout.config)
    except JaxgeneError as error:
        return str(error).removesuffix(".")
    differences = shown.differences(settings).items()
    return "; ".join(f"it has {k} = {a!r}, where the run has {b!r}" for k, (a, b) in differences)


def machine_at(info: Info, generation: int) -> dict[str, Any]:
    return [entry for entry in info["history"] if entry["from_generation"] <= generation][-1]


def has_this_referee(info: Info, generation: int) -> bool:
    """An earlier one may have scored an invalid fight otherwise."""
    return machine_at(info, generation).get("referee_version") == REFEREE_VERSION


def with_machine(info: Info, generation: int, machine: dict[str, str], label: object) -> Info:
    """Record what runs it from that generation on, and say so if that may change its course."""
    now = {
        **machine,
        "physics_version": PHYSICS_VERSION,
        "referee_version": REFEREE_VERSION,
        "breeding_version": BREEDING_VERSION,
        **({"jax_engine_version": JAX_ENGINE_VERSION} if machine["backend"] == "jax" else {}),
        "jaxgene": __version__,
        "python": platform.python_version(),
        **{name: metadata.version(name) for name in ("jax", "jaxlib", "numpy", "brax")},
    }
    last = info["history"][-1] if info["history"] else now
    game = info.get("settings", {}).get("arena", {}).get("game")
    if game == "combat" and last.get("referee_version") == 2:  # which scored that game as 3 does
        last = last | {"referee_version": 3}
    # The kernel gives the same bits everywhere; the JAX engine's follow the machine.
    deciding: tuple[str, ...] = (
        ("device", "jaxlib", "jax_engine_version")
        if now["backend"] == last["backend"] == "jax"
        else ()
    )
    changes = [
        f"{key.replace('_', ' ')} {last.get(key, 1)}, and now with {now[key]}"
        for key in ("physics_version", "referee_version", "breeding_version", "backend", *deciding)
        if last.get(key) != now[key]
    ]
    if changes:
        log.warning(
            "%s last ran with %s. It goes on, but perhaps not as it would have then.",
            *(label, "; with ".join(changes)),
        )
    history = [entry for entry in info["history"] if entry["from_generation"] < generation]
    if not history or any(history[-1].get(key) != value for key, value in now.items()):
        history.append({"from_generation": generation, **now})
    return info | {"history": history}
