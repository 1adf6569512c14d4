"""Where things are in a folder that `jaxgene learn` writes."""

import dataclasses
import os
from pathlib import Path

from jaxgene.core.errors import DamageError, one_line
from jaxgene.genome.creature import Creature
from jaxgene.store.agents import read_fighter


class LearnedLayout:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.plan = path / "learning.json"  # the body, the opponents and the settings
        self.agent = path / "agent.json"  # as of the latest checkpoint
        self.progress = path / "progress.csv"
        self.checkpoints = path / "checkpoints"

    @property
    def is_learned(self) -> bool:
        """Whichever one file is lost. A user's own `agent.json` alone is no sign."""
        there = os.path.exists  # `Path.exists` raises at too long a name
        return there(self.plan) or (there(self.agent) and there(self.progress))

    def read_agent(self) -> Creature:
        try:
            if not (agent := read_fighter(self.agent)).policy:
                raise DamageError(f"{self.agent} holds no policy")
        except DamageError as error:
            cause = str(error).partition(". ")[0]
            raise DamageError(
                f"{self.path} holds no sound agent ({cause}). Run `jaxgene learn` on it with "
                "--resume, which writes it again from a checkpoint."
            ) from None
        name = one_line(self.path.name)
        return dataclasses.replace(agent, name=name, file_name=name)
