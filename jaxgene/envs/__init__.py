"""Fights as environments, for reinforcement learning."""
