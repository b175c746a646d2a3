"""Processes that run cases on one version of texbridge: the checkout's, or a git revision's.

A worker imports the heavy libraries once and then forks for each case, which is much quicker than a
new interpreter and leaves the case just as cold.
"""

import compileall
import importlib
import os
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

ROOT = Path(__file__).parents[1]
_COLD_SHADER_CACHES = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}


class CaseError(Exception):
    """A case raised an exception, whose traceback is the message, or its process crashed."""


class Worker:
    """Makes objects in fresh processes and calls their methods. Use it in a `with` block.

    `driver` is one that scripts/with-driver knows.
    """

    def __init__(self, revision=None, driver=None):
        self._scratch = tempfile.TemporaryDirectory()
        home = Path(self._scratch.name) if revision else ROOT
        if revision:
            archive = subprocess.check_output(["git", "archive", revision, "texbridge"], cwd=ROOT)
            subprocess.run(["tar", "--extract"], input=archive, cwd=home, check=True)
        compileall.compile_dir(home / "texbridge", quiet=1)  # An install does this too.
        paths = [str(home), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        settings = {"PYTHONPATH": os.pathsep.join(paths), "TMPDIR": self._scratch.name}
        prefix = [ROOT / "scripts/with-driver", driver] if driver else []
        if driver:  # The driver's own work then counts as part of each call.
            settings["GALLIUM_THREAD"] = "0"
        self._alive = False  # This is true while a forked process waits for calls.
        self._connection, theirs = Pipe()
        with theirs:
            program = f"import {__name__} as w; w.serve({theirs.fileno()})"
            self._process = subprocess.Popen(
                [*prefix, sys.executable, "-c", program],
                cwd=home,
                env=os.environ | _COLD_SHADER_CACHES | settings,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._connection.close()
        self._scratch.cleanup()

    def _ask(self, *message):
        self._connection.send(message)
        succeeded, answer = self._connection.recv()
        if not succeeded:
            self._alive = False
            raise CaseError(answer)
        return answer

    @contextmanager
    def fresh(self, factory, *arguments, environment=None):
        """Make `factory(*arguments)` in a new process, and yield `call(method, *arguments)`."""
        self._ask(factory, arguments, environment or {})
        self._alive = True
        try:
            yield lambda method, *given: self._ask(method, given)
        except CaseError:  # It may be another worker's, and then this one's process still runs.
            self._end()
            raise
        self._end()

    def _end(self):
        if self._alive:
            self._ask()


def _serve_object(connection, factory, arguments, environment):
    os.environ |= environment
    target, answer = factory(*arguments), None
    while True:
        connection.send((True, answer))
        if not (request := connection.recv()):
            return
        method, given = request
        answer = getattr(target, method)(*given)


def serve(descriptor):
    """Run in the worker: fork for each object, and report how its process ended."""
    importlib.import_module("benchmarks.catalogue")
    connection = Connection(descriptor)
    while True:
        request = connection.recv()
        if (child := os.fork()) == 0:
            try:
                _serve_object(connection, *request)
                connection.send((True, None))
            except Exception:
                connection.send((False, traceback.format_exc()))
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            connection.send((False, f"The process ended with status {status}."))
