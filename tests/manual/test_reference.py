"""The generated pages are current, and leave out nothing that is public."""

import dataclasses
import inspect
import re

import pytest
import yaml

import jaxgene
from jaxgene.cli.main import COMMANDS, parser_of
from jaxgene.genome.neurons import NEURON_TYPES
from jaxgene.genome.sensors import ALL_SENSORS
from jaxgene.store.names import built_in_creatures, built_in_experiments
from scripts.manual import api
from scripts.manual.generated import DOCS, GENERATED

ENTRIES = {name: members for group in api.ENTRIES.values() for name, members in group.items()}
# These are explained once: for all of `Run`'s methods, or by the page of settings.
SHARED = {"generation", "turn", "state", "fields"}
QUANTITY = re.compile(r"(^|_)(mass|span|radius|seconds|time|position|height|work|path|gap|ring)$")
UNIT = re.compile(r"\b(m|metres|kg|seconds|J)\b")


@pytest.mark.parametrize("name", GENERATED)
def test_a_generated_file_is_current(name):
    assert (DOCS / name).read_text("utf-8") == GENERATED[name](), "Run `make reference`."


def test_every_exported_name_has_an_entry():
    exported = {*jaxgene.__all__, *(f"sim.{name}" for name in jaxgene.sim.__all__)}
    assert set(ENTRIES) == exported - {"sim", "envs"} | {"envs.parallel_env"}


def unexplained(names, text):
    return [name for name in names if name not in SHARED and not re.search(rf"\b{name}\b", text)]


@pytest.mark.parametrize("name", ENTRIES)
def test_an_entry_has_its_arguments_units_and_an_example(name):
    found = api.find(name)
    text = api.markdown(found.__doc__)
    assert "```python" in text or re.search(r"example.*\]\(\S+\.md|\.md\) has an example", text)
    described = api.fields(found) if inspect.isclass(found) else {}
    if name in api.HANDED:
        own = dataclasses.fields(found) if dataclasses.is_dataclass(found) else ()
        names = [field.name for field in own if field.repr] or getattr(found, "_fields", ())
    else:
        names = [each.name for each in api.parameters(found)]
    words = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    assert not unexplained(set(names) - set(described) - {"simulator"}, words)
    assert not [
        k for k, about in described.items() if QUANTITY.search(k) and not UNIT.search(about)
    ]
    for member in (getattr(found, each) for each in ENTRIES[name].split()):
        names = [each.name for each in api.parameters(member)] if callable(member) else []
        assert member.__doc__ and not unexplained(names, member.__doc__), member


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_of_a_command_has_help(name):
    assert not [action.dest for action in parser_of(name)._actions if not action.help]


def test_the_manual_covers_every_neuron_sensor_and_built_in():
    manual = "".join(path.read_text("utf-8") for path in DOCS.glob("*.md"))
    names = (*NEURON_TYPES, *ALL_SENSORS, *built_in_creatures(), *built_in_experiments())
    assert not [name for name in names if f"`{name}`" not in manual]


def test_the_citation_is_of_this_version():
    cited = yaml.safe_load((DOCS.parent / "CITATION.cff").read_text("utf-8"))
    assert cited["version"] == jaxgene.__version__


def test_the_map_names_every_package_and_only_files_that_exist():
    text, package = (DOCS.parent / "CONTRIBUTING.md").read_text("utf-8"), DOCS.parent / "jaxgene"
    assert all(f"`{path.parent.name}`" in text for path in package.glob("*/__init__.py"))
    named = re.findall(r"`([\w/]+\.(?:py|h))`", text)
    assert named and not [name for name in named if not list(package.rglob(name))]
