"""Every change to the host's GL state goes through here, so that it can be undone."""

from collections.abc import Callable, Hashable
from ctypes import c_ssize_t, c_uint
from typing import Any

from texbridge.gl import api
from texbridge.gl import constants as GL

# Name, level, layered, layer, access and format: the arguments of glBindImageTexture.
_IMAGE_BINDING = (
    GL.IMAGE_BINDING_NAME,
    GL.IMAGE_BINDING_LEVEL,
    GL.IMAGE_BINDING_LAYERED,
    GL.IMAGE_BINDING_LAYER,
    GL.IMAGE_BINDING_ACCESS,
    GL.IMAGE_BINDING_FORMAT,
)
# Swap bytes, row length, skip rows, skip pixels and alignment.
_UNPACK_STATE = (
    GL.UNPACK_SWAP_BYTES,
    GL.UNPACK_ROW_LENGTH,
    GL.UNPACK_SKIP_ROWS,
    GL.UNPACK_SKIP_PIXELS,
    GL.UNPACK_ALIGNMENT,
)
_PACK_STATE = (
    GL.PACK_SWAP_BYTES,
    GL.PACK_ROW_LENGTH,
    GL.PACK_SKIP_ROWS,
    GL.PACK_SKIP_PIXELS,
    GL.PACK_ALIGNMENT,
)
_BLEND_FACTORS = (GL.BLEND_SRC_RGB, GL.BLEND_DST_RGB, GL.BLEND_SRC_ALPHA, GL.BLEND_DST_ALPHA)

_STORAGE = GL.SHADER_STORAGE_BUFFER
_BINDINGS = {
    GL.COPY_READ_BUFFER: GL.COPY_READ_BUFFER,
    GL.COPY_WRITE_BUFFER: GL.COPY_WRITE_BUFFER,
    GL.PIXEL_PACK_BUFFER: GL.PIXEL_PACK_BUFFER_BINDING,
    GL.PIXEL_UNPACK_BUFFER: GL.PIXEL_UNPACK_BUFFER_BINDING,
    GL.SHADER_STORAGE_BUFFER: GL.SHADER_STORAGE_BUFFER_BINDING,
    GL.DRAW_FRAMEBUFFER: GL.DRAW_FRAMEBUFFER_BINDING,
    GL.READ_FRAMEBUFFER: GL.READ_FRAMEBUFFER_BINDING,
    GL.RENDERBUFFER: GL.RENDERBUFFER_BINDING,
    GL.TEXTURE_2D: GL.TEXTURE_BINDING_2D,
    GL.TEXTURE_2D_ARRAY: GL.TEXTURE_BINDING_2D_ARRAY,
    GL.TEXTURE_2D_MULTISAMPLE: GL.TEXTURE_BINDING_2D_MULTISAMPLE,
    GL.TEXTURE_3D: GL.TEXTURE_BINDING_3D,
    GL.TEXTURE_BUFFER: GL.TEXTURE_BINDING_BUFFER,
}


class State:
    """Saves each piece of GL state when it is first changed, so that `restore` can put it back.

    Every conversion comes through here, so the methods that bind call GL with no helper between.
    """

    def __init__(self, gl: api.Api) -> None:
        self.gl = gl
        self.more_pack_state: tuple[int, ...] = ()  # An extension may add one switch.
        self.multi_binds = False  # Whether the context has GL_ARB_multi_bind.
        self._range = (c_uint * 1)(), (c_ssize_t * 1)(), (c_ssize_t * 1)()
        # The calls that undo our changes, in the order of the changes. Each is added before its
        # change is made, and does no harm if the change never comes.
        self._undo: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._saved: set[Hashable] = set()
        self._active_texture = 0  # 0 until GL has been asked.

    def restore(self) -> None:
        """Undo every change, the last first. If this is interrupted, calling it again finishes."""
        undo = self._undo
        self._saved.clear()
        self._active_texture = 0
        while undo:
            function, arguments = undo[-1]
            function(*arguments)
            del undo[-1]

    def _keep_binding(self, bind: Callable[..., Any], target: int) -> None:
        if target not in self._saved:
            self._undo.append((bind, (target, self.gl.integer(_BINDINGS[target]))))
            self._saved.add(target)

    def bound_to(self, target: int) -> int:
        """Return the name of the buffer, framebuffer or texture that is bound."""
        return self.gl.integer(_BINDINGS[target])

    def bind_buffer(self, target: int, name: int) -> None:
        self._keep_binding(self.gl.BindBuffer, target)
        self.gl.BindBuffer(target, name)

    def bind_renderbuffer(self, name: int) -> None:
        self._keep_binding(self.gl.BindRenderbuffer, GL.RENDERBUFFER)
        self.gl.BindRenderbuffer(GL.RENDERBUFFER, name)

    def storage_binding(self, index: int) -> tuple[int, int, int]:
        """Return the buffer, offset and size at a storage binding; size 0 is the whole buffer."""
        gl = self.gl
        name = gl.integer(GL.SHADER_STORAGE_BUFFER_BINDING, index)
        if not name:
            return 0, 0, 0
        get = gl.GetInteger64i_v
        return (
            name,
            gl.ask64(get, GL.SHADER_STORAGE_BUFFER_START, index),
            gl.ask64(get, GL.SHADER_STORAGE_BUFFER_SIZE, index),
        )

    def set_storage(self, index: int, name: int, offset: int = 0, size: int = 0) -> None:
        """Set a storage binding for good: leaving the guard does not undo it."""
        self._keep_binding(self.gl.BindBuffer, _STORAGE)
        self._set_storage(index, name, offset, size)

    def _set_storage(self, index: int, name: int, offset: int, size: int) -> None:
        if size:
            self.gl.BindBufferRange(_STORAGE, index, name, offset, size)
        else:
            self.gl.BindBufferBase(_STORAGE, index, name)

    def bind_storage(self, index: int, name: int, offset: int, size: int) -> None:
        gl, key = self.gl, ("storage", index)
        if key not in self._saved:
            if gl.integer(GL.SHADER_STORAGE_BUFFER_BINDING, index) or not self.multi_binds:
                # Only multi-bind leaves the general binding alone. Else it is put back last.
                self._keep_binding(gl.BindBuffer, _STORAGE)
                self._undo.append((self._set_storage, (index, *self.storage_binding(index))))
            else:
                self._undo.append((gl.BindBuffersBase, (_STORAGE, index, 1, None)))
            self._saved.add(key)
        if self.multi_binds:
            names, offsets, sizes = self._range
            names[0], offsets[0], sizes[0] = name, offset, size
            gl.BindBuffersRange(_STORAGE, index, 1, names, offsets, sizes)
        else:
            gl.BindBufferRange(_STORAGE, index, name, offset, size)

    def bind_texture(self, unit: int, target: int, name: int, sampler: int = 0) -> None:
        """Bind a texture, and leave its unit active for queries and uploads.

        glBindTextureUnit would save a call, but restoring name 0 with it clears all the unit's
        targets.
        """
        gl, undo, saved = self.gl, self._undo, self._saved
        active, wanted = self._active_texture or gl.integer(GL.ACTIVE_TEXTURE), GL.TEXTURE0 + unit
        if active != wanted:
            undo.append((gl.ActiveTexture, (active,)))
            gl.ActiveTexture(wanted)
        self._active_texture = wanted
        if (key := (unit, target)) not in saved:
            undo.append((gl.BindTexture, (target, gl.integer(_BINDINGS[target]))))
            saved.add(key)
        gl.BindTexture(target, name)
        if sampler:
            if (key := (unit, GL.SAMPLER)) not in saved:
                undo.append((gl.BindSampler, (unit, gl.integer(GL.SAMPLER_BINDING))))
                saved.add(key)
            gl.BindSampler(unit, sampler)

    def bind_textures(self, first_unit: int, names: list[int], sampler: int) -> None:
        """Bind 2D textures to consecutive units. It needs GL_ARB_multi_bind."""
        if (first_unit + len(names) - 1, GL.SAMPLER) in self._saved:
            self.gl.BindTextures(first_unit, len(names), (c_uint * len(names))(*names))
            return
        for unit, name in enumerate(names, first_unit):  # The first time, each unit is saved.
            self.bind_texture(unit, GL.TEXTURE_2D, name, sampler)

    def bind_image(self, unit: int, name: int, internal_format: int) -> None:
        gl, key = self.gl, ("image", unit)
        if key not in self._saved:
            self._undo.append((gl.BindImageTexture, (unit, *gl.integers(_IMAGE_BINDING, unit))))
            self._saved.add(key)
        gl.BindImageTexture(unit, name, 0, 0, 0, GL.READ_WRITE, internal_format)

    def keep_program(self) -> None:
        """Call before anything that changes the current program."""
        if "program" not in self._saved:
            gl = self.gl
            name = gl.integer(GL.CURRENT_PROGRAM)
            self._undo.append((self._use_program if name else gl.UseProgram, (name,)))
            self._saved.add("program")

    def _use_program(self, name: int) -> None:
        # A program that the host deleted while it was current is gone once we switch away.
        self.gl.UseProgram(name if self.gl.IsProgram(name) else 0)

    def _keep_switch(self, switch: int) -> None:
        gl = self.gl
        self._undo.append((gl.Enable if gl.IsEnabled(switch) else gl.Disable, (switch,)))

    def disable(self, switch: int) -> None:
        self._keep_switch(switch)
        self.gl.Disable(switch)

    def disable_scissor(self) -> None:
        """Switch off the first viewport's scissor test, the only one that a blit obeys."""
        if self.gl.IsEnabledi(GL.SCISSOR_TEST, 0):
            self._undo.append((self.gl.Enablei, (GL.SCISSOR_TEST, 0)))
            self.gl.Disablei(GL.SCISSOR_TEST, 0)

    def _transfer_with(
        self, target: int, buffer: int, names: tuple[int, ...], row_length: int
    ) -> None:
        gl = self.gl
        if target in self._saved:
            gl.PixelStorei(names[1], row_length)
        else:
            for name, wanted in zip(names, (0, row_length, 0, 0, 1, 0), strict=False):
                old = gl.integer(name)
                if old != wanted or name == names[1]:  # Later transfers change that one.
                    self._undo.append((gl.PixelStorei, (name, old)))
                    gl.PixelStorei(name, wanted)
            self._keep_binding(gl.BindBuffer, target)
        gl.BindBuffer(target, buffer)

    def unpack_from(self, buffer: int, row_length: int = 0) -> None:
        """Make uploads read unpadded rows from `buffer`, or from memory where it is 0."""
        self._transfer_with(GL.PIXEL_UNPACK_BUFFER, buffer, _UNPACK_STATE, row_length)

    def pack_into(self, buffer: int, row_length: int = 0) -> None:
        """Make downloads write unpadded rows into `buffer`."""
        names = _PACK_STATE + self.more_pack_state
        self._transfer_with(GL.PIXEL_PACK_BUFFER, buffer, names, row_length)

    def keep_for_adoption(self) -> None:
        """Call before moderngl wraps a context, which sets all of this."""
        gl = self.gl
        for index in range(gl.integer(GL.MAX_DRAW_BUFFERS)):
            factors = gl.integers(_BLEND_FACTORS, index)
            self._undo.append((gl.BlendFuncSeparatei, (index, *factors)))
        restart_index = gl.ask64(gl.GetInteger64v, GL.PRIMITIVE_RESTART_INDEX)
        self._undo.append((gl.PrimitiveRestartIndex, (restart_index,)))
        self._keep_switch(GL.PRIMITIVE_RESTART)
        self._keep_switch(GL.TEXTURE_CUBE_MAP_SEAMLESS)
        self._keep_binding(gl.BindFramebuffer, GL.DRAW_FRAMEBUFFER)
        self._keep_binding(gl.BindFramebuffer, GL.READ_FRAMEBUFFER)
        self._keep_binding(gl.BindRenderbuffer, GL.RENDERBUFFER)
        last_unit = gl.integer(GL.MAX_TEXTURE_IMAGE_UNITS) - 1
        self.bind_texture(last_unit, GL.TEXTURE_2D, 0)
