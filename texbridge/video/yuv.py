"""Video frames in the layouts that cameras, decoders and encoders use."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.tensor import intake
from texbridge.tensor.readback import Readback
from texbridge.tensor.tensor import Tensor
from texbridge.video import gather, pyav, tags
from texbridge.video.formats import FORMATS
from texbridge.video.frame import UNSPECIFIED, Frame, FrameLayout, as_buffer
from texbridge.video.matrices import MATRICES, RANGES

if TYPE_CHECKING:
    import av

_PICKLE_VERSION = 2  # Version 1 had no primaries and no transfer.


class Yuv:
    """A YUV frame: a source for every conversion, and what `to_yuv` returns.

        frame = tb.Yuv(bytes(640 * 480 * 3 // 2), (640, 480), "nv12", matrix="bt709")

    `data` is one buffer that holds the planes back to back, or a list with a buffer for each plane.
    A buffer is bytes, an array, a tensor (ours, PyTorch's or CUDA's) or a texture, top row first.
    `stride` is the length in bytes of a padded row: of the first plane, or of each. `range` is
    "limited" unless the format is one of FFmpeg's "yuvj". `primaries` and `transfer` are numbers
    of ITU-T H.273, as in PyAV; they change no value, and go on to an encoder. The frame refers to
    `data` and does not copy it.
    """

    def __init__(
        self,
        data: Any,
        size: tuple[int, int],
        format: str = "nv12",
        *,
        matrix: str = "bt601",
        range: str | None = None,
        stride: int | tuple[int, ...] | None = None,
        primaries: int | None = None,
        transfer: int | None = None,
    ) -> None:
        self.size = checks.picture_size("Yuv: size", size)
        self.format, self.matrix, self.range = check_encoding(format, matrix, range)
        self.strides = self._strides(stride)
        self.primaries, self.transfer = _tag("primaries", primaries), _tag("transfer", transfer)
        self._layout = FrameLayout(
            FORMATS[format],
            self.size,
            tuple(self.strides),
            matrix,
            self.range == "full",
            primaries=self.primaries,
            transfer=self.transfer,
        )
        self.data = data
        self._given = tuple(data) if isinstance(data, list | tuple) else (data,)
        self._on_host: Frame | None = None
        # A CUDA tensor is checked only when it is used, since taking it in needs a GL context.
        if not any(map(intake.is_on_cuda, self._given)):
            frame = self._frame()
            if all(isinstance(buffer, np.ndarray) for buffer in frame.buffers):
                self._on_host = frame

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and hasattr(self, name):
            raise BadTypeError(f"A Yuv's {name} cannot be changed; make a new one from its data.")
        super().__setattr__(name, value)

    def _strides(self, stride: Any) -> list[int]:
        format = FORMATS[self.format]
        tight = [length for _, length in format.plane_shapes(self.size)]
        if stride is None:
            return tight
        if isinstance(stride, list | tuple):
            strides = [checks.whole("Yuv: stride", each) for each in stride]
        else:
            # The other planes are as wide, in pixels, as the first one's padded row.
            first = checks.whole("Yuv: stride", stride)
            padded = format.plane_shapes((first // format.dtype.itemsize, 1))
            strides = [first] + [length for _, length in padded[1:]]
            if format.components[1].step == 2 and format.chroma_shift[0]:
                strides[1] = max(first, tight[1])  # NV12's planes share a stride, even an odd one.
        if len(strides) != len(tight) or any(np.less(strides, tight)):
            raise BadValueError(
                f"Yuv: stride is {stride}, but the rows of this frame's planes take {tight} bytes."
            )
        if any(each % format.dtype.itemsize for each in strides):
            raise BadValueError(f"Yuv: stride is {stride}; 16-bit samples need an even one.")
        return strides

    def _frame(self) -> Frame:
        """Describe the buffers as they are now. A tensor may have been resized since last time."""
        if self._on_host:
            return self._on_host
        buffers = tuple(map(as_buffer, self._given))
        self._layout.check_buffers(buffers)
        return Frame(self._layout, buffers)

    def _encoding(self) -> dict[str, Any]:
        return {
            "size": self.size,
            "format": self.format,
            "matrix": self.matrix,
            "range": self.range,
            "primaries": self.primaries,
            "transfer": self.transfer,
        }

    def readback(self) -> "YuvReadback":
        """Start bringing the frame to the CPU, and return at once."""
        if self._on_host:
            samples, stride = Tensor(np.frombuffer(self.tobytes(), np.uint8)), None
        else:
            samples, stride = gather.as_one_tensor(self._frame()), self.strides
        return YuvReadback(samples.readback(), self._encoding() | {"stride": stride})

    def numpy(self) -> list[np.ndarray]:
        """Return each plane as rows of samples, without padding. It waits for the GPU."""
        frame = self._frame()
        arrays = [buffer for buffer in frame.buffers if isinstance(buffer, np.ndarray)]
        if len(arrays) < len(frame.buffers):
            arrays = [gather.as_one_tensor(frame).numpy()]
        stored = [np.ascontiguousarray(array).reshape(-1).view(np.uint8) for array in arrays]
        if len(stored) == 1:
            stored = np.split(stored[0], self._layout.plane_offsets()[1:-1])
        dtype, shapes = self._layout.format.dtype, self._layout.format.plane_shapes(self.size)
        return [
            np.ndarray((rows, length // dtype.itemsize), dtype, plane, 0, (stride, dtype.itemsize))
            for plane, (rows, length), stride in zip(stored, shapes, self.strides, strict=True)
        ]

    def tobytes(self) -> bytes:
        """Return the planes back to back without padding, as raw video has them."""
        return b"".join(plane.tobytes() for plane in self.numpy())

    @named_in_errors
    def to_av(self, stream: "av.VideoStream | None" = None) -> "av.VideoFrame":
        """Return a copy as a PyAV frame with the same tags. It waits for the GPU.

            file.mux(stream.encode(frame.to_av(stream)))

        A file takes its tags from its stream, so pass the one that will encode the frame. It gets
        the tags before its first frame, and is refused if it has others.
        """
        frame: av.VideoFrame = pyav.to_av(self._layout, self.numpy())
        if stream is not None:
            tags.tag_stream(stream, frame)
        return frame

    def __repr__(self) -> str:
        return f"<Yuv {self.size[0]}×{self.size[1]} {self.format}, {self.matrix} {self.range}>"

    def __getstate__(self) -> dict[str, Any]:
        stored = {"version": _PICKLE_VERSION, "planes": self.tobytes(), "strides": None}
        return stored | self._encoding()

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields = checks.pickled_fields("Yuv", state, _PICKLE_VERSION)
        Yuv.__init__(self, fields.pop("planes"), stride=fields.pop("strides"), **fields)


class YuvReadback:
    """A frame as of `Yuv.readback()`. It is used as a tensor's `Readback` is."""

    def __init__(self, samples: Readback, options: dict[str, Any]) -> None:
        self._samples, self._options = samples, options

    def done(self) -> bool:
        """Say whether `result()` would return without waiting for the GPU. Never blocks."""
        return self._samples.done()

    def result(self) -> Yuv:
        """Return the frame in CPU memory, which any thread may use. It waits if need be."""
        return Yuv(self._samples.result(), **self._options)

    def __await__(self) -> Generator[Any, None, Yuv]:
        yield from self._samples.__await__()
        return self.result()


def _tag(name: str, value: Any) -> int | None:
    number = UNSPECIFIED if value is None else checks.whole(f"Yuv: {name}", value)
    if not 0 < number < 2**16:
        raise BadValueError(f"Yuv: {name} is {value}; expected a number of ITU-T H.273, or None.")
    return None if number == UNSPECIFIED else int(number)


def check_encoding(format: Any, matrix: Any, range: Any) -> tuple[str, str, str]:
    """Return a YUV format, a matrix, and "limited" or "full"."""
    if not isinstance(format, str) or format not in FORMATS or FORMATS[format].model != "yuv":
        raise BadValueError(
            f"format is {format!r}; expected 'nv12', 'nv21', 'i420', 'yuyv', 'uyvy', 'p010', "
            "or FFmpeg's name for a little-endian YUV format, such as 'yuv422p10le'."
        )
    checks.one_of("matrix", matrix, MATRICES)
    checks.one_of("range", range, (None, *RANGES))
    full_range = format.startswith("yuvj") if range is None else RANGES[range]
    return format, matrix, "full" if full_range else "limited"
