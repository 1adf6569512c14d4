"""Where a creature came from."""

import itertools

from jaxgene.evolution.births import MUTATION, Birth, identity, place_of
from tests.support import ball


def test_a_member_is_found_through_any_number_of_mutants_that_never_joined():
    line = [member := ball(), *(member.copy() for _ in range(3000))]
    births = {
        identity(child): Birth(child, MUTATION, parents=(parent,))
        for parent, child in itertools.pairwise(line)
    }
    assert place_of(line[-1], {identity(member): 7}, births) == 7
    assert place_of(line[-1], {}, births) == -1
