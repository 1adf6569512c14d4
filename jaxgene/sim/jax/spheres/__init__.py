"""The default engine: reduced coordinates, tuned for trees of spheres."""
