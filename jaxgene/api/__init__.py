"""What a script or a notebook calls. The commands call the same functions."""
