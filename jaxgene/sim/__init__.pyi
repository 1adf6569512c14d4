from .making import make
from .stepping import advance, observe, results
from .types import Data, Model

__all__ = ["Data", "Model", "advance", "make", "observe", "results"]
