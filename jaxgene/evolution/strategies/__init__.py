"""The built-in strategies, which decide who fights and who breeds."""
