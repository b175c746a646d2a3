"""How long a few everyday calls take."""

import statistics
import time
from collections.abc import Callable, Iterator

import texbridge as tb
from texbridge.cli.check.cases import noise, texture_of

_SECONDS_EACH = 0.25
_LEAST_CALLS = 3


def timings() -> Iterator[tuple[str, float, float]]:
    """Yield a title, and the median seconds until the call returns and until the GPU is done."""
    picture = noise(1080, 1920, 4)
    frame = texture_of(picture)
    small, whole = tb.to_tensor(frame, tb.presets.YOLO), tb.to_tensor(frame)
    levels = tb.to_tensor(frame, dtype="uint8")
    calls: dict[str, Callable[[], object]] = {
        "to YOLO's input": lambda: tb.to_tensor(frame, tb.presets.YOLO, out=small),
        "to float32": lambda: tb.to_tensor(frame, out=whole),
        "from float32": lambda: tb.to_render_texture(whole, frame),
        "upload, as uint8": lambda: levels.upload(picture),
        "download, as uint8": levels.download,
    }
    for title, call in calls.items():
        yield title, *_medians(call)


def _medians(call: Callable[[], object]) -> tuple[float, float]:
    ctx, returned, finished = tb.context(), list[float](), list[float]()
    call()
    ctx.finish()
    while len(finished) < _LEAST_CALLS or sum(finished) < _SECONDS_EACH:
        started = time.perf_counter()
        call()
        returned.append(time.perf_counter() - started)
        ctx.finish()
        finished.append(time.perf_counter() - started)
    return statistics.median(returned), statistics.median(finished)
