"""The Tensor: a shape on a storage. Arguments are checked here, and the work is done elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Self

import moderngl
import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError
from texbridge.gl.buffer import Buffer
from texbridge.gl.context import current_device
from texbridge.gl.device import Device
from texbridge.tensor import blocks, dlpack, dtypes, indexing, intake, pickling, writes
from texbridge.tensor.cuda import lending
from texbridge.tensor.cuda.source import CudaSource
from texbridge.tensor.loan import Loan
from texbridge.tensor.readback import Readback
from texbridge.tensor.shape import Shape, check_layout
from texbridge.tensor.view import View, collect


class Tensor(View):
    """Values in an SSBO, with a row-major cache on the CPU.

        t = tb.Tensor([[1.0, 2.0], [3.0, 4.0]])

    A read, on either side and through any view, sees the latest write, and an array that was
    handed out keeps its values. Whatever reaches the GPU needs the tensor's context to be current.
    """

    # Creation

    def __init__(
        self,
        data: Any,
        shape: Any = None,
        *,
        dtype: Any = None,
        layout: str | None = None,
        name: str = "",
    ) -> None:
        """Copy an array, nested lists, a list of arrays or a DLPack object (CPU or CUDA).

        Arrays keep their dtype, and Python floats become float32, unless `dtype` is given.
        """
        dtype = None if dtype is None else dtypes.resolve(dtype)
        source = _source(data, dtype, None)
        if layout is None and shape is None and isinstance(source, Tensor):
            layout = source._given_layout
        shape = source.shape if shape is None else Shape.holding(source.size, shape)
        self._start(shape, source.dtype if dtype is None else dtype, layout, name)
        try:
            self._assign(source)
        except BaseException:
            self.release()
            raise

    @classmethod
    def empty(
        cls, shape: Any, dtype: Any = "float32", *, layout: str | None = None, name: str = ""
    ) -> Self:
        """Make a tensor that is about to be overwritten. It has no memory until it is used."""
        tensor = cls.__new__(cls)
        tensor._start(shape, dtype, layout, name)
        return tensor

    @classmethod
    def empty_like(cls, other: "Tensor", dtype: Any = None, *, name: str = "") -> Self:
        """Make an empty tensor with another's shape and layout, and by default its dtype."""
        if not isinstance(other, Tensor):
            raise BadTypeError(
                f"empty_like got a {type(other).__name__}; expected a Tensor. "
                "Use Tensor.empty(x.shape, x.dtype)."
            )
        dtype = other.dtype if dtype is None else dtype
        return cls.empty(other.shape, dtype, layout=other._given_layout, name=name)

    @classmethod
    def zeros(
        cls, shape: Any, dtype: Any = "float32", *, layout: str | None = None, name: str = ""
    ) -> Self:
        """Make a tensor of zeros. They are written on whichever side first needs them."""
        return cls.empty(shape, dtype, layout=layout, name=name)

    @classmethod
    def ones(
        cls, shape: Any, dtype: Any = "float32", *, layout: str | None = None, name: str = ""
    ) -> Self:
        """Make a tensor of ones."""
        return cls.full(shape, 1, dtype, layout=layout, name=name)

    @classmethod
    def full(
        cls,
        shape: Any,
        value: Any,
        dtype: Any = "float32",
        *,
        layout: str | None = None,
        name: str = "",
    ) -> Self:
        """Make a tensor in which every element is `value`."""
        element = intake.as_element(value, dtypes.resolve(dtype))
        tensor = cls.empty(shape, dtype, layout=layout, name=name)
        tensor._live.fill(element, tensor._nbytes)
        return tensor

    @classmethod
    def from_buffer(
        cls,
        buffer: moderngl.Buffer,
        shape: Any,
        dtype: Any = "float32",
        *,
        layout: str | None = None,
        name: str = "",
        on_release: Callable[[], object] | None = None,
    ) -> Self:
        """Borrow a buffer, which is never deleted. CPU reads fetch afresh, and writes go through.

        `on_release()` is called under the buffer's context once no view uses the buffer.
        """
        shape, dtype = Shape(shape), dtypes.resolve(dtype)
        loan = Loan(buffer, shape.size * dtype.itemsize, on_release)
        tensor = cls.empty(shape, dtype, layout=layout, name=name)
        capacity = loan.buffer.size // dtype.itemsize
        tensor._live.borrow(loan, capacity * dtype.itemsize)
        return tensor

    # Reading and writing on the CPU

    def numpy(self) -> np.ndarray:
        """Return the values as a read-only array.

        Blocks if the GPU holds newer values. Later writes to the tensor do not change the array.
        """
        return self._live.array(self._shape).view()

    def download(self) -> np.ndarray:
        """Return a writable copy, made straight from whichever side has the values."""
        storage = self._live
        return storage.typed(storage.download(self._nbytes), self._shape)

    def upload(self, data: Any) -> None:
        """Replace the values by `data`, converted to this dtype. It may be flat, or on CUDA."""
        is_ready = type(data) is np.ndarray and data.dtype is self._dtype
        source = data if is_ready else _source(data, self._dtype, self._device)
        self._shape.require_fit(source.shape)
        self._assign(source)
        self._live.alpha = source._live.alpha if isinstance(source, Tensor) else None

    def _assign(self, source: "np.ndarray | Tensor | CudaSource") -> None:
        if isinstance(source, np.ndarray):
            self._live.replace(source)
        elif isinstance(source, Tensor):
            writes.copy(source._live, self._live, source.size)
        else:
            source.copy_into(self._live)

    def fill(self, value: Any) -> None:
        """Set every element, on the GPU if the tensor has a buffer there."""
        self._live.fill(intake.as_element(value, self._dtype), self._nbytes)

    def roll(self, shift: int, axis: int) -> None:
        """Rotate the values in place, as `numpy.roll` does, on the GPU if they are there.

        `frames.roll(-1, 0)` moves the oldest frame of a stack to its end, to be overwritten.
        """
        writes.roll(self._live, self._shape, checks.whole("shift", shift), self._shape.axis(axis))

    def __getitem__(self, key: Any) -> Any:
        try:  # This line is the whole of a cached read. On any failure, `indexing` starts again.
            return self._storage.warm[self._shape][key]  # type: ignore[union-attr]
        except Exception:
            pass
        return indexing.read(self._live, self._shape, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        indexing.write(self._live, self._shape, key, value)

    @property
    def flat(self) -> indexing.Flat:
        """The elements in row-major order: `t.flat[i]` reads and `t.flat[i] = v` writes."""
        return indexing.Flat(self)

    def __iter__(self) -> Iterator[Any]:
        len(self)  # This refuses a scalar, which has no items.
        return iter(self.numpy())

    def __contains__(self, value: Any) -> bool:
        return value in self.numpy()

    def __bool__(self) -> bool:
        if self._size != 1:
            raise BadValueError(
                f"A tensor of shape {self._shape} is neither true nor false. Use `is None`, or "
                "numpy().any()."
            )
        return bool(self.flat[0])

    def readback(self) -> Readback:
        """Start copying the values to the CPU, without waiting for the GPU."""
        return Readback(self._live, self._shape)

    # Lending the memory out

    def edit(self) -> AbstractContextManager[np.ndarray]:
        """Yield the cache as a writable array. What is written after the block is not stored."""
        return blocks.editing(self)

    def bind(
        self, binding: int | None = None, readonly: bool = False
    ) -> AbstractContextManager[moderngl.Buffer]:
        """Yield the SSBO for your own shaders, bound at `binding` for the length of the block.

        `readonly=True` promises not to write, which keeps the cache.
        """
        return blocks.binding(self, binding, checks.flag("readonly", readonly))

    def cuda(
        self, stream: Any = None, readonly: bool = False
    ) -> AbstractContextManager[lending.CudaView]:
        """Yield the SSBO as CUDA memory, through DLPack. The memory is gone after the block.

        `stream` defaults to PyTorch's current stream if that is in use, else to CUDA's default.
        """
        return lending.mapped(self, stream, checks.flag("readonly", readonly))

    def to_torch(self, device: Any = "cuda") -> Any:
        """Return a PyTorch tensor that is yours to keep. On CUDA, the copy stays on the GPU."""
        return lending.to_torch(self, device)

    # Views and copies

    def view(self, *, name: str | None = None) -> Self:
        """Return another tensor on the same memory."""
        return self.reshape(self._shape, name=name)

    def reshape(self, shape: Any, *, layout: str | None = None, name: str | None = None) -> Self:
        """Return a view with as many elements. One dimension may be -1. No value moves."""
        view = type(self).__new__(type(self))
        layout = self._given_layout if layout is None else layout
        name = self.name if name is None else name
        view._start(Shape.holding(self._size, shape), self._dtype, layout, name, self._live)
        view._base = self if self._base is None else self._base
        return view

    def flatten(self, *, name: str | None = None) -> Self:
        """Return an NHWC view of shape (N, 1, 1, H·W·C)."""
        shape = self.batch, 1, 1, self.height * self.width * self.channels
        return self.reshape(shape, layout="NHWC", name=name)

    def resize(self, shape: Any) -> None:
        """Give this tensor any shape within `capacity`. No value moves, and no view changes."""
        shape = Shape(shape)
        if shape.size > self.capacity:
            raise BadValueError(
                f"resize: shape {shape} has {shape.size:,} elements, but the capacity is "
                f"{self.capacity:,}. Create the tensor at its largest size, then shrink it."
            )
        self._set_shape(shape)

    def copy(self) -> Self:
        """Return an independent tensor, made on the GPU if the values are there."""
        return self.astype(self._dtype)

    def astype(self, dtype: Any) -> Self:
        """Return a copy with the values converted as by NumPy's `astype`, with no scaling."""
        result = self.empty_like(self, dtypes.resolve(dtype), name=self.name)
        result._assign(self)
        result._inherit(self)
        return result

    def to_layout(self, layout: str) -> Self:
        """Return a copy with the channels last ("NHWC") or first ("NCHW")."""
        axes = self._shape.axes_between(self._layout, check_layout(layout))
        shape = [self._shape[axis] for axis in axes]
        result = self.empty(shape, self._dtype, layout=layout, name=self.name)
        writes.transpose(self._live, result._live, self._shape, axes)
        result._inherit(self)
        return result

    # Moving the values

    def prepare_cache(self, blocking: bool = True) -> bool:
        """Bring the values to the CPU. With `blocking=False`, poll: True once they are there."""
        storage, blocking = self._live, checks.flag("blocking", blocking)
        if not blocking and storage.volatile:
            raise BadValueError(
                "prepare_cache(blocking=False) cannot apply: others may write this tensor's "
                "buffer, so no cache of it stays current. Use readback()."
            )
        if not blocking and (snapshot := storage.request(self._nbytes)) and not snapshot.arrived():
            return False
        storage.array(self._shape)
        return True

    def flush_cache(self) -> None:
        """Bring the values to the GPU, and free the cache."""
        self._live.flush(self._home())

    def attach(
        self,
        buffer: moderngl.Buffer,
        *,
        upload: bool = False,
        on_release: Callable[[], object] | None = None,
    ) -> None:
        """Move this tensor and its views onto a borrowed buffer of at least `capacity` elements.

        They take the buffer's values, unless `upload=True` first writes theirs into it.
        """
        storage, old_device = self._live, self._device
        storage.attach(Loan(buffer, storage.nbytes, on_release), checks.flag("upload", upload))
        collect(old_device)

    def detach(self) -> moderngl.Buffer | None:
        """Move this tensor and its views to the CPU. Return the buffer if it was borrowed."""
        loan, device = self._live.loan, self._device
        self._live.detach()
        collect(device)
        return loan.owner if loan else None

    # Python's protocols

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype is None or np.dtype(dtype) == self._dtype:
            return self.download() if copy else self.numpy()
        if copy is False:
            raise BadValueError(
                f"A {self._dtype} tensor cannot be seen as {np.dtype(dtype)} with copy=False. "
                "Allow a copy."
            )
        return self.numpy().astype(dtype)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if copy is False or stream not in (None, -1) or dl_device not in (None, dlpack.ON_CPU):
            raise dlpack.ExportError(
                "A Tensor exports only a copy on the CPU, since consumers may write to what they "
                "get. To share memory, use numpy(), `with t.edit()` or `with t.cuda()`."
            )
        return dlpack.export(self.download(), dlpack.ON_CPU, max_version, copied=True)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.ON_CPU

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, _: object) -> Self:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        mapping = None if self._mapping is None else self.mapping
        carried = {"mapping": mapping, "alpha": self._live.alpha}
        return pickling.stored_form(self.numpy(), self._given_layout, self.name) | carried

    def __setstate__(self, state: dict[str, Any]) -> None:
        values, layout, name = pickling.restored(state)
        Tensor.__init__(self, values, layout=layout, name=name)
        self._mapping, self._live.alpha = state.get("mapping"), state.get("alpha")

    # For the conversions

    @classmethod
    def _picture_from_cuda(cls, data: Any, layout_of: Callable[[Shape], str]) -> Self:
        """Copy CUDA pictures into the layout that their memory has. `layout_of` reads a shape.

        So a view such as `x.permute(0, 2, 3, 1)` takes one plain copy too, and no transpose.
        """
        source = CudaSource(data, current_device())
        layout = source.follow_memory(layout_of(source.shape))
        tensor = cls.empty(source.shape, source.dtype, layout=layout)
        source.copy_into(tensor._live)
        return tensor

    def _read_on(self, device: Device) -> Buffer:
        """Return the buffer with the current values. It is ours for as long as this tensor is."""
        return (self._storage or self._live).for_shaders(device, self._nbytes)

    def _writing_on(self, device: Device, whole: bool) -> writes.ShaderWrite:
        """Yield the buffer to write. `whole` promises that all `nbytes`, and no more, will be."""
        return writes.ShaderWrite(self._storage or self._live, device, self._nbytes, whole)


def _source(
    data: Any, dtype: np.dtype | None, device: Device | None
) -> "np.ndarray | Tensor | CudaSource":
    """Return `data` as something with a shape, a size and a dtype that can become `dtype`."""
    source: np.ndarray | Tensor | CudaSource
    if isinstance(data, Tensor):
        source = data
    elif intake.is_on_cuda(data):
        source = CudaSource(data, device or current_device())
    else:
        source = intake.as_host_array(data, dtype)
    if dtype is not None:
        intake.check_assignable(source.dtype, dtype)
    return source
