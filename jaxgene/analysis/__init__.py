"""Measurements on creatures and runs: audits, behaviour and progress."""
