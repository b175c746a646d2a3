"""A moderngl buffer that a tensor uses but does not own."""

from collections.abc import Callable
from typing import Any

import moderngl

from texbridge.errors import BadTypeError, BadValueError, StateError
from texbridge.gl.buffer import MAX_BYTES, TEXEL_BYTES, Buffer, round_up
from texbridge.gl.context import device_of
from texbridge.gl.wrappers import is_released


class Loan:
    """The owner's buffer, and what to call when we are done with it."""

    def __init__(self, owner: Any, nbytes: int, on_release: Callable[[], Any] | None) -> None:
        if not isinstance(owner, moderngl.Buffer):
            raise BadTypeError(
                f"buffer is a {type(owner).__name__}; expected a moderngl.Buffer. Wrap a raw GL "
                "name with ctx.external_buffer(name, size)."
            )
        if on_release is not None and not callable(on_release):
            raise BadTypeError(f"on_release is {on_release!r}; expected a function or None.")
        device = device_of(owner)
        device.require_current()
        if owner.size < nbytes:
            raise BadValueError(
                f"The buffer has {owner.size:,} bytes, but the tensor needs {nbytes:,}. "
                "Use a larger buffer, or a smaller shape or dtype."
            )
        self.owner = owner
        self.buffer = Buffer(device, min(owner.size, MAX_BYTES), borrow=owner.glo)
        self._on_release = on_release
        self.padded_copy: Buffer | None = None

    def check(self) -> None:
        """Raise if the owner has taken the memory away."""
        if is_released(self.owner) or self.owner.size < self.buffer.size:
            raise StateError(
                "The buffer that this tensor borrows was released or shrunk by its owner. Keep it "
                "for as long as the tensor, or call detach() first."
            )

    def for_shaders(self, nbytes: int) -> Buffer:
        """Return the buffer; or a padded copy, if shaders would miss a last, partial texel."""
        buffer = self.buffer
        if round_up(nbytes, TEXEL_BYTES) <= buffer.size:
            return buffer
        if self.padded_copy is None:
            self.padded_copy = Buffer(buffer.device, buffer.size)
        self.padded_copy.copy_from(buffer, nbytes)
        return self.padded_copy

    def end(self) -> None:
        """Queue our clean-ups, and after them the owner's, which may well delete the buffer."""
        self.buffer.end()
        if self._on_release is not None:
            self.buffer.device.defer(self._on_release)
