"""Selection, breeding and the generation loop. Plain Python and NumPy; imports no JAX."""
