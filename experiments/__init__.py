"""The built-in experiments, and the scripts that measure the findings of the manual."""
