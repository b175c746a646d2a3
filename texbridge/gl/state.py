"""Every change to the host's GL state goes through here, so that it can be undone."""

from collections.abc import Callable, Hashable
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


class State:
    """Saves each piece of GL state when it is first changed, so that `restore` can put it back."""

    def __init__(self, gl: api.Api) -> None:
        self.gl = gl
        self.more_pack_state: tuple[int, ...] = ()  # one switch that an extension may add
        self._undo: dict[Hashable, tuple[Callable[..., Any], tuple[int, ...]]] = {}
        self._unit: int | None = None

    def restore(self) -> None:
        """Undo every change, the last first. If this is interrupted, calling it again finishes."""
        undo = self._undo
        self._unit = None
        for function, arguments in reversed([*undo.values()]):
            function(*arguments)
        undo.clear()
        self._unit = None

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
        if size:
            self.gl.BindBufferRange(GL.SHADER_STORAGE_BUFFER, index, name, offset, size)
        else:
            self.gl.BindBufferBase(GL.SHADER_STORAGE_BUFFER, index, name)

    def bind_storage(self, index: int, name: int, offset: int = 0, size: int = 0) -> None:
        key = "storage", index
        if key not in self._undo:
            self._keep_binding(self.gl.BindBuffer, GL.SHADER_STORAGE_BUFFER)
            self._undo[key] = self.set_storage, (index, *self.storage_binding(index))
        self.set_storage(index, name, offset, size)

    def _activate(self, unit: int) -> None:
        if unit != self._unit:
            if self._unit is None:
                self._undo["unit"] = self.gl.ActiveTexture, (self.gl.integer(GL.ACTIVE_TEXTURE),)
            self.gl.ActiveTexture(GL.TEXTURE0 + unit)
            self._unit = unit

    def _set_texture(self, unit: int, target: int, name: int) -> None:
        self._activate(unit)
        self.gl.BindTexture(target, name)

    def bind_texture(self, unit: int, target: int, name: int) -> None:
        """Bind a texture, and leave its unit active for queries and uploads."""
        self._activate(unit)
        key = unit, target
        if key not in self._undo:
            self._undo[key] = self._set_texture, (unit, target, self.gl.integer(_BINDINGS[target]))
        self.gl.BindTexture(target, name)

    def bind_sampler(self, unit: int, name: int) -> None:
        key = "sampler", unit
        if key not in self._undo:
            self._activate(unit)
            self._undo[key] = self.gl.BindSampler, (unit, self.gl.integer(GL.SAMPLER_BINDING))
        self.gl.BindSampler(unit, name)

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
        gl = self.gl
        for name, value in zip(names, (0, row_length, 0, 0, 1, 0), strict=False):
            old = gl.integer(name)
            self._undo.setdefault(("store", name), (gl.PixelStorei, (name, old)))
            if old != value:
                gl.PixelStorei(name, value)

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
