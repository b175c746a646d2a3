"""A YUV frame whose planes lie back to back in one buffer."""

from texbridge.engine import units
from texbridge.engine.plan.passes import Window
from texbridge.gl.buffer import Buffer


class YuvSink:
    def __init__(self, buffer: Buffer) -> None:
        self._buffer = buffer

    def open(self, window: Window) -> int:
        """The kernel counts in 4-byte words."""
        return self._buffer.bind_range(units.SINK_BINDING, window.offset, window.nbytes) // 4

    def close(self, window: Window) -> None:
        """The frame stays where it was written."""
