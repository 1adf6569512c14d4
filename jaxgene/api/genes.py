"""The genes of a creature that is given in any of the usual ways."""

from collections.abc import Sequence

from jaxgene.phenotype.vector import PARTS, GeneVector
from jaxgene.store import names
from jaxgene.store.agents import refuse_agent
from jaxgene.store.names import Named


class Genes(GeneVector):
    """The numbers that bear on a creature: the `weights` and `parameters` of what reaches a motor,
    and the `shape` of the links that grow. Its graphs stay as they are.

    `vector`, `low`, `high` and `names` have one entry a number.
    """

    def __init__(self, creature: Named, parts: str | Sequence[str] = PARTS) -> None:
        super().__init__(refuse_agent(names.load(creature), "tune"), parts)
