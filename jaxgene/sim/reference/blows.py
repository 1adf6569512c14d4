"""Damage from blows, whatever the physics.

It is the kinetic energy that a contact between the two creatures takes from their closing, above a
speed of `SOFTEST_BLOW`. Two free spheres that meet at a speed v do 1/2 m (v - 1)^2, for their
reduced mass m, however many steps the blow is spread over. A steady push does none.
"""

from typing import Any

from jaxgene.sim.constants import ROOT_BLOW, SOFTEST_BLOW


def damage(impulse: Any, approach: Any, after: Any, on_root: Any, xp: Any) -> Any:
    """[2] J that each seat dealt, by K contacts. `approach` [K, 2] is how fast each seat's sphere
    came towards the other, `after` [K] how fast they still closed once the `impulse` [K] was given,
    and `on_root` [K, 2] whether that seat struck a root. Each gets its own sphere's share."""
    before = approach.sum(axis=1)
    after = xp.minimum(after, before)
    first, last = (xp.maximum(speed - SOFTEST_BLOW, 0) for speed in (before, after))
    energy = impulse * (first + last) / 2 * (first - last) / xp.maximum(before - after, 1e-6)
    share = xp.clip(approach / xp.maximum(before, SOFTEST_BLOW)[:, None], 0, 1)
    dealt = energy[:, None] * share * xp.where(on_root, ROOT_BLOW, 1)
    return xp.where((impulse > 0)[:, None], dealt, 0).sum(axis=0)
