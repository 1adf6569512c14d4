# The public API. `lazy_loader` reads these imports, and makes each when its name is first used.
from . import sim as sim
from .analysis.knockouts import Knockouts as Knockouts
from .api.breeding import Anatomy as Anatomy
from .api.breeding import anatomy as anatomy
from .api.breeding import cross as cross
from .api.breeding import mutate as mutate
from .api.breeding import random_creature as random_creature
from .api.evolving import evolve as evolve
from .api.fighting import Score as Score
from .api.fighting import fight as fight
from .api.fighting import fight_function as fight_function
from .api.fighting import fight_many as fight_many
from .api.fighting import knockouts as knockouts
from .api.fighting import replay as replay
from .api.genes import Genes as Genes
from .api.tournaments import Tournament as Tournament
from .api.tournaments import tournament as tournament
from .core.errors import JaxgeneError as JaxgeneError
from .envs.brax import FightEnv as FightEnv
from .evolution.strategy import Fights as Fights
from .evolution.strategy import Generation as Generation
from .evolution.strategy import Strategy as Strategy
from .evolution.strategy import Turn as Turn
from .genome.creature import Creature as Creature
from .settings import Settings as Settings
from .sim.packed import PackedFights as PackedFights
from .store.agents import Agent as Agent
from .store.meeting import ArenaUsed as ArenaUsed
from .store.names import load as load
from .store.run import Run as Run
from .store.verify import Verification as Verification
from .store.verify import verify as verify
from .view.trajectory import Trajectory as Trajectory

__version__: str
