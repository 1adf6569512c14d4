"""Fights: sensors, brains and the referee, batched over tiles, devices and hosts."""
