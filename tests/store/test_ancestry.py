"""Exported ancestry, as other people's libraries read it."""

import dendropy
import numpy as np
import pandas as pd
import pytest
from alifedata_phyloinformatics_convert import alife_dataframe_to_dendropy_trees

from jaxgene import Fights, Generation, JaxgeneError, evolve
from jaxgene.analysis.family import family_line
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


class FromTheArchive:
    """Every offspring is of a founder, which only generation 0 holds."""

    def init(self, turn):
        return {"archive": turn.founders(), "now": None}

    def ask(self, state, turn):
        if turn.generation % 2:  # bred as it is needed, and otherwise a generation ahead
            state["now"] = list(map(turn.mutate, state["archive"]))
        return Fights(state["now"] or state["archive"], [(0, 1)])

    def tell(self, state, results, turn):
        following = list(map(turn.mutate, state["archive"]))
        return Generation(state | {"now": following}, turn.asked.creatures)


def test_a_parent_from_an_archive_is_the_real_one_also_after_a_resume(tmp_path):
    for generations in (3, 5):
        how = TINY | {"fight_seconds": 0.1, "strategy": FromTheArchive(), "resume": True}
        run = evolve(out=tmp_path, generations=generations, **how)
    assert run.table("ancestry")["ancestor_id"].tolist() == list(range(8)) * 5
    last = run.table("creatures", -1)
    assert last["primary"].tolist() == list(range(8)) and not last["primary_generation"].any()
    assert family_line(run)[0] == (0, run.metrics[-1]["champion"])


def test_dendropy_opens_the_tree_of_a_long_run():
    generations = np.arange(1020).repeat(2)  # of which the second of each dies childless
    table = {
        "id": np.arange(2040),
        "ancestor_id": np.r_[0, 1, 2 * generations[:-2]],
        "origin_time": generations,
        "destruction_time": np.where(generations < 1019, generations + 1, np.nan),
        "member": np.arange(2040) % 2,
    }
    tree = dendropy.Tree.get(data=ancestry.newick(table), schema="newick")
    leaves = {leaf.taxon.label: leaf.distance_from_root() for leaf in tree.leaf_nodes()}
    assert leaves == {"g1019m0": 1019, "g1019m1": 1019}
