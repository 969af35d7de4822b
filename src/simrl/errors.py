"""The ways in which a command ends early without a traceback."""

import difflib
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# SIGUSR1 is a scheduler's warning of a pre-emption or a time limit, and SIGHUP a closed terminal. Windows lacks both.
STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGUSR1", "SIGHUP")]
LAST_CHECKPOINT = "The last checkpoint, if any, is from before that."


class UserError(ValueError):
    """A mistake in the input or the set-up. The command line prints it without a traceback."""


class Diverged(UserError):
    """A loss, a bonus or a weight is not finite."""


class Interrupted(BaseException):
    """A signal stopped a run, after a checkpoint. Like `KeyboardInterrupt`, it passes `except Exception`."""

    def __init__(self, number: int, frames: int | None = None) -> None:
        name, saved = signal.Signals(number).name, "" if frames is None else f" at frame {frames:,}"
        super().__init__(f"Stopped by {name} and saved{saved}. Run the same command to continue.")
        self.exit_status = 128 + number


def handle_stop_signals(handler: Callable[[int, Any], None]) -> dict[signal.Signals, Any]:
    """Gives the handlers that `handler` replaced. Under `nohup`, SIGHUP stays ignored."""
    return {
        number: signal.signal(number, handler)
        for number in STOP_SIGNALS
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN
    }


@contextmanager
def exiting_on_errors() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        print(f"simrl: {error}", file=sys.stderr)
        sys.exit(2)
    except Interrupted as stop:
        print(f"simrl: {stop}", file=sys.stderr)
        sys.exit(stop.exit_status)
    except KeyboardInterrupt:
        sys.exit(130)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the choice nearest to `word`, or lists them when none is near."""
    options = sorted(choices)
    if nearest := difflib.get_close_matches(word, options, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(options)}." if options else "There are none to choose from."


def require_rgb(user: str, channels: int) -> None:
    """Refuses, in the name of `user`, a stack whose channels do not come in threes."""
    if channels % 3:
        raise UserError(f"{user} needs RGB frames, not {channels} grey ones. Set env.grey to false.")
