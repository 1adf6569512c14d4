"""The `brax` engine: Brax's positional pipeline, vmapped over fights between different bodies."""
