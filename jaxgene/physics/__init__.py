"""Physics engines behind one interface; see `engine`."""
