"""This machine: its devices, which of them fight, and the options that JAX runs under."""
