"""Pressing Ctrl+C at each line of texbridge/gl/ in turn."""

import sys
import weakref
from pathlib import Path

from texbridge import gl

_FOLDER = str(Path(gl.__file__).parent)


def at_every_line(action, check, once_each=False):
    """Run `action` again and again, interrupt it one step later each time, and then `check`.

    With `once_each`, a line that runs many times is interrupted only the first time.
    """
    done = set()

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(_FOLDER):
            return None
        # Python swallows an interrupt inside a finalizer, so there it would interrupt nothing.
        if frame.f_back.f_code.co_filename == weakref.__file__:
            return None
        place = frame.f_code.co_filename, frame.f_lineno
        visits[place] = 1 if once_each else visits.get(place, 0) + 1
        if (place, visits[place]) not in done and (event == "line" or not once_each):
            done.add((place, visits[place]))
            raise KeyboardInterrupt
        return trace

    while True:
        visits, kept, count, old = {}, [], len(done), sys.gettrace()
        sys.settrace(trace)
        try:
            action()
        except KeyboardInterrupt as interrupt:
            kept.append(interrupt)  # Its frames stay alive during the check, as in a notebook.
        finally:
            sys.settrace(old)
        if len(done) == count:
            break
        check()
    assert len(done) > 20
