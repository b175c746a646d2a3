"""Every change to the host's GL state goes through here, so that it can be undone."""

from collections.abc import Callable, Hashable
from ctypes import c_uint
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


_Call = tuple[Callable[..., Any], tuple[int, ...]]


def _nothing() -> None: ...


class State:
    """Saves each piece of GL state when it is first changed, so that `restore` can put it back."""

    def __init__(self, gl: api.Api) -> None:
        self.gl = gl
        self.more_pack_state: tuple[int, ...] = ()  # An extension may add one switch.
        self._undo: dict[Hashable, _Call] = {}
        self._unit: int | None = None

    def restore(self) -> None:
        """Undo every change, the last first. If this is interrupted, calling it again finishes."""
        undo = self._undo
        self._unit = None
        for function, arguments in reversed(undo.values()):
            function(*arguments)
        undo.clear()

    def _keep_binding(self, bind: Callable[..., Any], target: int) -> None:
        if target not in self._undo:
            self._undo[target] = bind, (target, self.gl.integer(_BINDINGS[target]))

    def bind_buffer(self, target: int, name: int) -> None:
        self._keep_binding(self.gl.BindBuffer, target)
        self.gl.BindBuffer(target, name)

    def bind_framebuffer(self, target: int, name: int) -> None:
        self._keep_binding(self.gl.BindFramebuffer, target)
        self.gl.BindFramebuffer(target, name)

    def bind_renderbuffer(self, name: int) -> None:
        self._keep_binding(self.gl.BindRenderbuffer, GL.RENDERBUFFER)
        self.gl.BindRenderbuffer(GL.RENDERBUFFER, name)

    def storage_binding(self, index: int) -> tuple[int, int, int]:
        """Return the buffer, offset and size at a storage binding; size 0 is the whole buffer."""
        gl = self.gl
        name = gl.ask(gl.GetIntegeri_v, GL.SHADER_STORAGE_BUFFER_BINDING, index)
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
        self._keep_binding(self.gl.BindBuffer, GL.SHADER_STORAGE_BUFFER)
        function, arguments = self._storage_call(index, name, offset, size)
        function(*arguments)

    def _storage_call(self, index: int, name: int, offset: int, size: int) -> _Call:
        if size:
            return self.gl.BindBufferRange, (GL.SHADER_STORAGE_BUFFER, index, name, offset, size)
        return self.gl.BindBufferBase, (GL.SHADER_STORAGE_BUFFER, index, name)

    def bind_storage(self, index: int, name: int, offset: int, size: int) -> None:
        gl, key = self.gl, ("storage", index)
        if key not in self._undo:
            # An indexed binding sets the general one too, so that is put back after it.
            self._keep_binding(gl.BindBuffer, GL.SHADER_STORAGE_BUFFER)
            self._undo[key] = self._storage_call(index, *self.storage_binding(index))
        gl.BindBufferRange(GL.SHADER_STORAGE_BUFFER, index, name, offset, size)

    def _activate(self, unit: int) -> None:
        gl = self.gl
        if "unit" not in self._undo:
            gl.GetIntegerv(GL.ACTIVE_TEXTURE, gl.cell_pointer)
            self._undo["unit"] = gl.ActiveTexture, (gl.cell.value,)
        self._unit = None  # An interrupt must not leave a stale record.
        gl.ActiveTexture(GL.TEXTURE0 + unit)
        self._unit = unit

    def _restore_texture(self, unit: int, target: int, name: int) -> None:
        # glBindTextureUnit would be one call, but with name 0 it clears every target of the unit.
        self.gl.ActiveTexture(GL.TEXTURE0 + unit)
        self.gl.BindTexture(target, name)

    def _keep_texture(self, unit: int, target: int) -> None:
        """Save a unit's binding, and leave the unit active."""
        if unit != self._unit:
            self._activate(unit)
        if (unit, target) not in self._undo:
            gl = self.gl
            gl.GetIntegerv(_BINDINGS[target], gl.cell_pointer)
            self._undo[unit, target] = self._restore_texture, (unit, target, gl.cell.value)

    def _keep_sampler(self, unit: int) -> None:
        """Save the sampler of `unit`, which must be the active one."""
        if ("sampler", unit) not in self._undo:
            gl = self.gl
            gl.GetIntegerv(GL.SAMPLER_BINDING, gl.cell_pointer)
            self._undo["sampler", unit] = gl.BindSampler, (unit, gl.cell.value)

    def bind_texture(self, unit: int, target: int, name: int, sampler: int = 0) -> None:
        """Bind a texture, and leave its unit active for queries and uploads."""
        self._keep_texture(unit, target)
        self.gl.BindTexture(target, name)
        if sampler:
            self._keep_sampler(unit)
            self.gl.BindSampler(unit, sampler)

    def bind_textures(self, first_unit: int, names: list[int], sampler: int) -> None:
        """Bind 2D textures to consecutive units, in one call. It needs GL_ARB_multi_bind."""
        count, key = len(names), ("textures", first_unit, len(names))
        if key not in self._undo:
            for unit in range(first_unit, first_unit + count):
                self._keep_texture(unit, GL.TEXTURE_2D)
                self._keep_sampler(unit)
            self._undo[key] = _nothing, ()
            self.gl.BindSamplers(first_unit, count, (c_uint * count)(*[sampler] * count))
        self.gl.BindTextures(first_unit, count, (c_uint * count)(*names))

    def bind_image(self, unit: int, name: int, internal_format: int) -> None:
        gl, key = self.gl, ("image", unit)
        if key not in self._undo:
            old = [gl.ask(gl.GetIntegeri_v, part, unit) for part in _IMAGE_BINDING]
            self._undo[key] = gl.BindImageTexture, (unit, *old)
        gl.BindImageTexture(unit, name, 0, 0, 0, GL.READ_WRITE, internal_format)

    def keep_program(self) -> None:
        """Call before anything that changes the current program."""
        if "program" not in self._undo:
            self._undo["program"] = self._use_program, (self.gl.integer(GL.CURRENT_PROGRAM),)

    def _use_program(self, name: int) -> None:
        # A program that the host deleted while it was current is gone once we switch away.
        self.gl.UseProgram(name if name and self.gl.IsProgram(name) else 0)

    def _keep_switch(self, switch: int) -> None:
        if ("switch", switch) not in self._undo:
            gl = self.gl
            self._undo["switch", switch] = (
                gl.Enable if gl.IsEnabled(switch) else gl.Disable,
                (switch,),
            )

    def disable(self, switch: int) -> None:
        self._keep_switch(switch)
        self.gl.Disable(switch)

    def disable_scissor(self) -> None:
        """Switch off the first viewport's scissor test, the only one that a blit obeys."""
        if self.gl.IsEnabledi(GL.SCISSOR_TEST, 0):
            self._undo["scissor"] = self.gl.Enablei, (GL.SCISSOR_TEST, 0)
            self.gl.Disablei(GL.SCISSOR_TEST, 0)

    def _set_pixel_store(self, names: tuple[int, ...], row_length: int) -> None:
        gl, undo, row_name = self.gl, self._undo, names[1]
        if names not in undo:
            cell, pointer = gl.cell, gl.cell_pointer
            for name, wanted in zip(names, (0, None, 0, 0, 1, 0), strict=False):
                gl.GetIntegerv(name, pointer)
                if cell.value != wanted:
                    undo.setdefault(("store", name), (gl.PixelStorei, (name, cell.value)))
                    gl.PixelStorei(name, wanted or 0)
            undo[names] = _nothing, ()
        gl.PixelStorei(row_name, row_length)

    def unpack_from(self, buffer: int, row_length: int = 0) -> None:
        """Make uploads read unpadded rows from `buffer`, or from memory where it is 0."""
        self.bind_buffer(GL.PIXEL_UNPACK_BUFFER, buffer)
        self._set_pixel_store(_UNPACK_STATE, row_length)

    def pack_into(self, buffer: int, row_length: int = 0) -> None:
        """Make downloads write unpadded rows into `buffer`."""
        self.bind_buffer(GL.PIXEL_PACK_BUFFER, buffer)
        self._set_pixel_store(_PACK_STATE + self.more_pack_state, row_length)

    def keep_for_adoption(self) -> None:
        """Call before moderngl wraps a context, which sets all of this."""
        gl = self.gl
        for index in range(gl.integer(GL.MAX_DRAW_BUFFERS)):
            factors = [gl.ask(gl.GetIntegeri_v, factor, index) for factor in _BLEND_FACTORS]
            self._undo["blend", index] = gl.BlendFuncSeparatei, (index, *factors)
        restart_index = gl.ask64(gl.GetInteger64v, GL.PRIMITIVE_RESTART_INDEX)
        self._undo["restart"] = gl.PrimitiveRestartIndex, (restart_index,)
        self._keep_switch(GL.PRIMITIVE_RESTART)
        self._keep_switch(GL.TEXTURE_CUBE_MAP_SEAMLESS)
        self._keep_binding(gl.BindFramebuffer, GL.DRAW_FRAMEBUFFER)
        self._keep_binding(gl.BindFramebuffer, GL.READ_FRAMEBUFFER)
        self._keep_binding(gl.BindRenderbuffer, GL.RENDERBUFFER)
        last_unit = gl.integer(GL.MAX_TEXTURE_IMAGE_UNITS) - 1
        self.bind_texture(last_unit, GL.TEXTURE_2D, 0)
