"""What every other package builds on: errors, files and the base of settings."""
