"""Running a command: errors in one line, exit statuses, and a clean end on a signal."""

import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import click

from texbridge.cli.remedies import with_flags
from texbridge.errors import TexbridgeError
from texbridge.grading.batch import as_refusal

_ENDS_KEPT = 400  # The characters that are shown from each end of a very long message.


def report(message: object, label: str = "error") -> None:
    """Print one line on stderr, whatever a file's name holds."""
    line = " ".join(str(message).split())
    if len(line) > 2 * _ENDS_KEPT:
        line = f"{line[:_ENDS_KEPT]} ... {line[-_ENDS_KEPT:]}"
    printable = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
    click.echo(f"{label}: {printable}", err=True)


def run(command: click.Command) -> NoReturn:
    """Run a command and exit: with 1 if it was refused, 2 if it was misspelt, 130 on Ctrl+C."""
    try:
        with _exiting_on_signals(), warnings.catch_warnings():
            # Pillow warns of pictures that are within our own limit, without naming the file.
            warnings.filterwarnings("ignore", module=r"PIL\.")
            status = command.main(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        report(f"{error.format_message().rstrip('.')}. See --help.".replace("?.", "?"))
        status = error.exit_code
    except (TexbridgeError, OSError, MemoryError) as error:
        report(with_flags(as_refusal(error)))
        status = 1
    except click.Abort:
        status = 130
    sys.exit(status)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Turn the signals that would kill us at once into SystemExit, so that clean-up code runs."""
    names = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
