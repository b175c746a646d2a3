"""What the command line and the demos share: one-line errors and the window's options."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from texbridge.errors import TexbridgeError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_ENDS_KEPT = 400
PATH = click.Path(path_type=Path, readable=False)  # the readers explain a bad path themselves


def together(*decorators: Decorator) -> Decorator:
    """Return one decorator for several options."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


overwrite_option = click.option("--overwrite", is_flag=True, help="Replace files that exist.")
window_options = together(
    click.option("--headless", is_flag=True, help="Open no window."),
    click.option("--frames", type=click.IntRange(1), metavar="N", help="Stop after N frames."),
    click.option("--screenshot", type=PATH, help="Save the last frame as this picture."),
    overwrite_option,
)


def report(message: object) -> None:
    """Print an error as one line, whatever a file's name holds."""
    line = " ".join(str(message).split())
    line = line.replace("overwrite=True", "--overwrite")
    line = line.replace("strip_metadata=True", "--strip-metadata")
    if len(line) > 2 * _ENDS_KEPT:  # such as a driver's log, or a huge value that it quotes
        line = f"{line[:_ENDS_KEPT]} ... {line[-_ENDS_KEPT:]}"
    printable = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
    click.echo(f"error: {printable}", err=True)


def run(command: click.Command) -> NoReturn:
    """Run a command and exit: with 1 if it was refused, 2 if it was misspelt, 130 on Ctrl+C."""
    try:
        status = command.main(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = error.exit_code
    except click.ClickException as error:
        report(f"{error.format_message().rstrip('.')}. See --help.".replace("?.", "?"))
        status = error.exit_code
    except (TexbridgeError, OSError) as error:
        report(error)
        status = 1
    except click.Abort:
        status = 130
    sys.exit(status)
