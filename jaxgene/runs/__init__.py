"""The run folder: settings, history, metrics and checkpoints, and the training that fills it."""
