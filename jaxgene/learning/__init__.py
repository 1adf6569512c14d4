"""Learning a controller for a body, by reinforcement. See docs/learning.md."""
