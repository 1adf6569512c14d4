"""What the page Start asks for, worked out as the settings of a run and a command for it."""

import json
from typing import Annotated, Any, NamedTuple

import oslex
import pydantic

from jaxgene.core import checksums
from jaxgene.core.errors import JaxgeneError
from jaxgene.core.layout import Layout, outside_records
from jaxgene.settings import MAX_GENERATIONS, Settings
from jaxgene.settings.origins import paper
from jaxgene.store import contents, names
from jaxgene.studio.advice import on_screen
from jaxgene.studio.folder import Folder
from jaxgene.training import validation
from jaxgene.training.jobs import Job, resolve_settings

_OFFERED = ("game", "generations", "fights", "population", "seed")  # the settings that the page has
_ROLES = ("founders", "opponents")
_Names = Annotated[list[str], pydantic.Field(max_length=100)]


class Order(pydantic.BaseModel, extra="forbid"):
    name: str
    experiment: str
    founders: _Names = []
    opponents: _Names = []
    changes: dict[str, Any] = {}  # of settings, as they were typed


class Plan(NamedTuple):
    words: list[str]  # of the command, which is to run in the studio's folder
    settings: Settings
    seal: str  # a checksum of the settings, and of the creatures that they name


def plan(folder: Folder, order: Order) -> dict[str, Any]:
    """The experiment's own values for the page's fields, and the plan or else its problem."""
    experiment = folder.experiment(order.experiment)
    own = {name: _worded(name, experiment.flat()[name]) for name in _OFFERED}
    shown = {"own": own | {role: getattr(experiment, role) for role in _ROLES}}
    try:
        words, settings, seal = planned(folder, order)
    except JaxgeneError as error:
        return shown | {"problem": on_screen(str(error).replace(f"{folder.path}/", ""), "plan")}
    command = oslex.join(["jaxgene", *words])
    return shown | {"command": command, "settings": described(settings), "seal": seal}


def planned(folder: Folder, order: Order) -> Plan:
    if unknown := order.changes.keys() - set(_OFFERED):
        raise JaxgeneError(f"{min(unknown)} is set in an experiment file.")
    out, own = outside_records(folder.listed(order.name)), folder.experiment(order.experiment)
    if out == folder.path or Layout(out).holds_run or (names.exists(out) and out.is_file()):
        raise JaxgeneError(f"the folder's name, {order.name}, is taken. Choose another.")
    # A budget of fights would otherwise lift the limit on generations that the page shows.
    limit = {"generations": own.generations} if "fights" in order.changes else {}
    changes = limit | order.changes
    named = {role: list(getattr(order, role) or getattr(own, role)) for role in _ROLES}
    settings = resolve_settings(own, out, False, changes | named)
    sources = {role: list(map(folder.source, named[role])) for role in _ROLES}
    job = Job(out, settings.changed(**sources))
    validation.check_folder(job, {}, {}, False)
    founders, opponents = validation.founders_of(job), validation.opponents_of(job, None)
    sealed = [settings.to_toml(), contents.of_founders(founders), contents.of_opponents(opponents)]

    words = ["train", folder.word(order.experiment, names.built_in_experiments())]
    words += ["--out", folder.word(folder.name_of(out), {})]
    for name in changes | ({"game": ""} if settings.arena.game in folder.games else {}):
        value = str(settings.flat()[name])
        words += [f"--{name}", folder.games.get(value, value)]
    for role in filter(named.get, named):
        words += [f"--{role}", *(folder.word(n, names.built_in_creatures()) for n in named[role])]
    return Plan(words, settings, checksums.of(json.dumps(sealed).encode()))


def described(settings: Settings) -> list[tuple[str, str]]:
    """The main settings, and then all others that differ from the paper's, for people."""
    values = settings.flat()
    shown = dict.fromkeys([*_OFFERED, *_ROLES, *paper().differences(settings)])
    return [(name, _worded(name, values[name])) for name in shown]


def _worded(name: str, value: Any) -> str:
    if (name, value) in (("generations", MAX_GENERATIONS), ("fights", 0)):
        return "no limit"
    if name in _ROLES:
        return ", ".join(value) or "none"
    return value if isinstance(value, str) else json.dumps(value)
