"""Video frames in and out. Sizes are rounded down to even ones, since OpenCV takes no others.

PyAV is imported only where it is used, so that the GPU report runs without it.
"""

import cv2
import numpy as np

import texbridge as tb
from benchmarks.harness import OPENCV, OURS, PYAV, Case
from benchmarks.inputs import Recipe, ours_to_tensor, resize_case
from benchmarks.scenes import LEVEL, on_gpu, picture


def _even(size):
    return size[0] & ~1, size[1] & ~1


def raw_frame(size):
    """I420 bytes, as a camera gives them, to the YOLO preset."""
    size = _even(size)
    data = cv2.cvtColor(picture(size), cv2.COLOR_RGBA2YUV_I420)
    recipe = Recipe(tb.presets.YOLO, size)
    peers = {OPENCV: lambda: recipe.opencv(cv2.cvtColor(data, cv2.COLOR_YUV2RGB_I420))}
    ours = ours_to_tensor(tb.Yuv(data, size, "i420"), tb.presets.YOLO)
    return resize_case(ours | peers, data.nbytes + recipe.out.nbytes)


def _decoded(size, format):
    """Return a frame from a real decoder, whose rows are padded, tagged as BT.601."""
    import av

    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt = *size, format
    encoder.options = {"preset": "ultrafast", "crf": "12", "colorspace": "smpte170m"}
    frame = av.VideoFrame.from_ndarray(picture(size), "rgba").reformat(format=format)
    packets = [*encoder.encode(frame), *encoder.encode(None), None]
    return next(frame for packet in packets for frame in decoder.decode(packet))


def decoded_frame(size, name, format="yuv420p"):
    """A PyAV frame to a preset. The decoding is not timed."""
    from av.video.reformatter import VideoReformatter

    size, transform = _even(size), getattr(tb.presets, name)
    frame, recipe, scaler = _decoded(size, format), Recipe(transform, size), VideoReformatter()
    method = "BILINEAR" if transform.antialias else "FAST_BILINEAR"

    def pyav():
        small = scaler.reformat(frame, *recipe.size, "rgb24", interpolation=method)
        return recipe.finish(small.to_ndarray())

    peers = {PYAV: pyav}
    if format == "yuv420p":
        peers[OPENCV] = lambda: recipe.opencv(
            cv2.cvtColor(frame.to_ndarray(), cv2.COLOR_YUV2RGB_I420)
        )
    moved = sum(plane.buffer_size for plane in frame.planes) + recipe.out.nbytes
    return resize_case(ours_to_tensor(frame, transform) | peers, moved)


def to_nv12(size):
    """NHWC float32 to an NV12 frame on the CPU, ready for an encoder."""
    import av

    width, height = size = _even(size)
    values = picture(size)[..., :3] * np.float32(LEVEL)
    tensor, scaler = on_gpu(values[None]), av.video.reformatter.VideoReformatter()
    rgb, planes = np.empty(values.shape, np.uint8), np.empty((height * 3 // 2, width), np.uint8)

    def to_bytes():
        cv2.convertScaleAbs(values.reshape(height, -1), rgb.reshape(height, -1), 255)
        return rgb

    def opencv():
        cv2.cvtColor(to_bytes(), cv2.COLOR_RGB2YUV_I420, planes)
        chroma = planes[height:].reshape(2, height // 2, width // 2)
        chroma[:] = cv2.merge(list(chroma)).reshape(chroma.shape)
        return av.VideoFrame.from_numpy_buffer(planes, "nv12")

    def pyav():
        return scaler.reformat(av.VideoFrame.from_numpy_buffer(to_bytes(), "rgb24"), format="nv12")

    contenders = {
        OURS: lambda: tb.to_yuv(tensor, "nv12", matrix="bt601", range="limited").to_av(),
        PYAV: pyav,
        OPENCV: opencv,
    }
    other_chroma_filters = dict.fromkeys((PYAV, OPENCV), 1.5)
    moved = values.nbytes + planes.nbytes
    return Case(contenders, av.VideoFrame.to_ndarray, 0, other_chroma_filters, io_bytes=moved)
