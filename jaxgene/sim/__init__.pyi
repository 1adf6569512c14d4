from .making import make
from .stepping import Data, Model, advance, observe, results

__all__ = ["Data", "Model", "advance", "make", "observe", "results"]
