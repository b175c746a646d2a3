"""Watching what the engine dispatches and compiles."""

from contextlib import contextmanager
from unittest import mock

from support.tensor_tools import recorded
from texbridge.engine.run import Runner
from texbridge.gl.kernel import Kernel


@contextmanager
def dispatches(calls=None):
    """Yield a growing list of ("Dispatch", the pass)."""
    calls, real = [] if calls is None else calls, Runner._dispatch

    def record(runner, kernel, each, *rest):
        real(runner, kernel, each, *rest)
        calls.append(("Dispatch", each))

    with mock.patch.object(Runner, "_dispatch", record):
        yield calls


@contextmanager
def steady():
    """Fail if the block compiles a shader or allocates on the GPU."""
    makers = "GenBuffers", "GenTextures", "GenFramebuffers", "GenSamplers", "BufferData"
    refusal = AssertionError("a shader was compiled")
    with recorded(*makers) as made, mock.patch.object(Kernel, "__init__", side_effect=refusal):
        yield
    assert made == [], made
