"""The hall of fame: each generation's champion, in a temporary file, so that memory stays flat.

No checkpoint holds it. A resume fills it again from the run's champions.
"""

import array
import tempfile
import weakref
from pathlib import Path
from typing import IO

from jaxgene.core import files
from jaxgene.genome.creature import Creature
from jaxgene.genome.encode import EncodedGenotype
from jaxgene.genome.settings import BodySettings
from jaxgene.phenotype.pack import from_bytes, grown, packed


class Hall:
    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._ends = array.array("q", [0])  # generation g's record is from entry g to entry g + 1

    def keep(self, generation: int, champion: Creature) -> None:
        """Its phenotype is kept too, since growing it again would cost more than its fights."""
        own = packed(champion)
        graph = own.sphere_bytes + own.neuron_bytes
        head = b"%.17g\0%b\0%b\0%d\0%d\0" % (*champion.encoded, len(own.sphere_bytes), len(graph))
        self.put(generation, head + graph + own.reflex_bytes)

    def champion(self, generation: int, body: BodySettings) -> Creature:
        radius, nodes, links, cut, end, arrays = self.record(generation).split(b"\0", 5)
        phenotype = from_bytes(arrays[: int(cut)], arrays[int(cut) : int(end)], arrays[int(end) :])
        return grown(EncodedGenotype(float(radius), nodes, links), phenotype, body)

    def put(self, generation: int, record: bytes) -> None:
        """After those of all earlier generations, and in place of any later ones."""
        with files.writing(Path(tempfile.gettempdir())):
            if not self._file:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.seek(self._ends[generation])
            self._file.write(record)
            self._file.flush()
        self._ends[generation + 1 :] = array.array("q", [self._file.tell()])

    def record(self, generation: int) -> bytes:
        assert self._file
        self._file.seek(self._ends[generation])
        return self._file.read(self._ends[generation + 1] - self._ends[generation])
