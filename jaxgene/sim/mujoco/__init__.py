"""The same bodies in MuJoCo, as an independent check."""
