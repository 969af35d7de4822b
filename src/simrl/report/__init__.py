"""Pictures and plots of runs."""
