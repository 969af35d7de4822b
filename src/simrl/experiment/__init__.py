"""Whole jobs: training a run to its end, and timing one."""
