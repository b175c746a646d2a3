"""Listening to the driver. It reports each GL error here, even one that is cleared at once."""

import ctypes

from support.host_state import gl

_DEBUG_OUTPUT, _DEBUG_OUTPUT_SYNCHRONOUS, _DEBUG_TYPE_ERROR = 0x92E0, 0x8242, 0x824C
_DONT_CARE = 0x1100
_Callback = ctypes.CFUNCTYPE(
    None, *[ctypes.c_uint] * 4, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p
)


class DebugOutput:
    """The current context's messages from now on. Keep it for as long as the context is used."""

    def __init__(self):
        self.errors, self.notes = [], []
        self._callback = _Callback(self._receive)
        gl("DebugMessageCallback", self._callback, None)
        gl("DebugMessageControl", _DONT_CARE, _DONT_CARE, _DONT_CARE, 0, None, 1)
        gl("Enable", _DEBUG_OUTPUT)
        gl("Enable", _DEBUG_OUTPUT_SYNCHRONOUS)
        gl("Enable", 0)
        gl("GetError")
        assert self.errors, "the driver does not report its errors"
        self.clear()

    def _receive(self, _source, kind, _id, _severity, _length, message, _user):
        messages = self.errors if kind == _DEBUG_TYPE_ERROR else self.notes
        messages.append(message.decode(errors="replace"))

    def clear(self):
        self.errors.clear()
        self.notes.clear()
