"""Environments. Importing this package loads neither a simulator nor torch."""
