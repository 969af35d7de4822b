"""Scores a policy in the test modes."""
