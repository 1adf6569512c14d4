"""The `brax` physics: Brax's positional pipeline, hosted by the reference engine."""
