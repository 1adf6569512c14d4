"""Exported ancestry, as other people's libraries read it."""

import dendropy
import numpy as np
import pandas as pd
import pytest
from alifedata_phyloinformatics_convert import alife_dataframe_to_dendropy_trees

from jaxgene import JaxgeneError, evolve
from jaxgene.cli.main import run as command
from jaxgene.store import ancestry
from tests.support import TINY


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = TINY | {"fight_seconds": 0.5, "elite": 2, "trajectory_every": 0}
    return evolve(out=tmp_path_factory.mktemp("ancestry") / "run", generations=5, **settings)


def births(run):
    """Each creature's name and its parents', from the `creatures` table."""
    names, parents = {}, {}
    for row in pd.DataFrame(run.table("creatures")).itertuples():
        own = [names[row.generation - 1, k] for k in (row.primary, row.secondary) if k >= 0]
        name = own[0] if row.operator == "elite" else f"g{row.generation}m{row.member}"
        names[row.generation, row.member] = name
        parents.setdefault(name, own)
    return names, parents


def test_dendropy_reads_the_newick_tree(run, tmp_path):
    assert not command(["export", str(run.path), "--out", str(tmp_path / "tree.nwk")])
    tree = dendropy.Tree.get(
        path=tmp_path / "tree.nwk", schema="newick", suppress_leaf_node_taxa=True
    )
    nodes = list(tree)[1:]
    expected = {name: (*own, "root")[0] for name, own in births(run)[1].items()}
    assert {node.label: node.parent_node.label for node in nodes} == expected
    assert len(nodes) == 8 + 4 * 6
    tree.calc_node_root_distances()
    assert all(node.label.startswith(f"g{node.root_distance:g}m") for node in nodes)
    with pytest.raises(JaxgeneError, match="only the ancestry is a tree"):
        run.export("fights", tmp_path / "fights.nwk")


def test_the_table_is_in_the_alife_standard(run, tmp_path):
    assert not command(["export", str(run.path), "--out", str(tmp_path / "ancestry.csv")])
    table, (names, parents) = pd.read_csv(tmp_path / "ancestry.csv"), births(run)
    name = {row.id: f"g{row.generation}m{row.member}" for row in table.itertuples()}
    listed = {
        name[row.id]: [
            name[k] for k in (row.ancestor_id, row.secondary_id) if k not in (row.id, -1)
        ]
        for row in table.itertuples()
    }
    assert listed == parents and max(map(len, parents.values())) == 2
    last = {own: generation for (generation, _), own in names.items()}
    ends = [last[name[k]] + 1 if last[name[k]] < 4 else np.nan for k in table["id"]]
    np.testing.assert_array_equal(table["destruction_time"], ends)

    trees = alife_dataframe_to_dendropy_trees(table)
    read = {name[n.id]: [name[n.parent_node.id]] if n.parent_node else [] for t in trees for n in t}
    assert len(trees) == 8 and read == {child: own[:1] for child, own in parents.items()}
    assert set(run.table("ancestry", 1)["origin_time"]) == {0, 1}


def test_a_line_may_be_longer_than_recursion_allows():
    born = np.arange(5000)
    line = {"origin_time": born, "member": 0 * born, "ancestor_id": np.maximum(born - 1, 0)}
    text = ancestry.newick(line)
    assert text.startswith("(" * 5000 + "g4999m0:1)g4998m0:1)") and text.endswith("g0m0:0)root;\n")
