"""The error for mistakes that a user can fix."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """A mistake in the input or the set-up. The command line prints it without a traceback."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or lists them when none is near."""
    options = sorted(choices)
    if nearest := difflib.get_close_matches(word, options, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else "There are none to choose from."
