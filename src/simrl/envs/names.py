"""Task names as people type them."""

from collections.abc import Iterable


def match_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that has the letters and digits of `name`, in any case."""
    return next((candidate for candidate in known if _letters(candidate) == _letters(name)), None)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
