"""The run folder: reading it, writing its files and checking them."""
