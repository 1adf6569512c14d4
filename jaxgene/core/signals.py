"""The signals that ask a command to stop."""

import signal

# Ctrl-C, a scheduler's warning, and a terminal that has closed, which Windows does not signal.
STOPS = tuple(getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n))
