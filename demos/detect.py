"""A detector watches a camera, a video or a 3D scene, and the window never waits for it.

SOURCE is a video, a picture, or a camera such as /dev/video0. Needs the `model` extra.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import av
import click
import torch
from torchvision.ops import box_convert
from transformers import AutoModelForObjectDetection
from transformers.utils import cached_file, logging

import texbridge as tb
from common.command import PATH, check_output, run, window_options
from common.scene import Scene
from common.window import Window

SIZE = 960, 540


def decoded(path, format):
    """Yield frames when they are due. A file starts again at its end."""
    while True:
        began = None
        with av.open(str(path if format else path.resolve()), format=format) as video:
            for frame in video.decode(video.streams.video[:1]) if video.streams.video else ():
                began = began or time.monotonic() - (frame.time or 0)
                time.sleep(min(max(began + (frame.time or 0) - time.monotonic(), 0), 1))
                yield frame
        if began is None:
            raise click.ClickException(f"{path} has no video frames")
        time.sleep(1 / 30)


@contextmanager
def playing(path, format):
    """Yield a function that returns the newest frame. Another thread waits for the next."""
    frames, stop = decoded(path, format), threading.Event()

    def play():
        while not stop.is_set():
            newest[0] = next(frames)

    try:
        newest = [next(frames)]
        with ThreadPoolExecutor(1) as reader:
            reading = reader.submit(play)
            try:
                yield lambda: reading.result() if reading.done() else newest[0]
            finally:
                stop.set()
    except av.FFmpegError as error:
        raise click.ClickException(f"FFmpeg cannot read {path}: {error}") from None


@torch.inference_mode()
def detect(model, pixels, threshold):
    """Return boxes in the tensor's pixels, classes and labels. This thread makes no GL call."""
    found = model(torch.tensor(pixels))
    scores, classes = found.logits[0].softmax(-1)[:, :-1].max(-1)  # The last class is "nothing".
    sure, (height, width) = scores > threshold, pixels.shape[2:]
    boxes = box_convert(found.pred_boxes[0, sure], "cxcywh", "xyxy").numpy() * ([width, height] * 2)
    pairs = zip(classes[sure].tolist(), scores[sure].tolist(), strict=True)
    return boxes, classes[sure].numpy(), [f"{model.config.id2label[n]} {p:.0%}" for n, p in pairs]


@click.command(help=__doc__)
@click.argument("source", required=False, type=PATH)
@click.option("--format", help="FFmpeg's name for a kind of camera, such as dshow on Windows.")
@click.option("--model", "name", default="facebook/detr-resnet-50", help="A DETR's name or folder.")
@click.option("--side", default=480, help="The shorter side of the model's input.")
@click.option("--threshold", default=0.6, help="The least score that is shown.")
@window_options
def main(source, format, name, side, threshold, **options):
    check_output(options["screenshot"], options["overwrite"], source)
    window = Window("texbridge detect", SIZE, hints="Q: quit", **options)
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        preset = tb.presets.from_huggingface(cached_file(name, "preprocessor_config.json"))
        model = AutoModelForObjectDetection.from_pretrained(name, use_safetensors=True)
    except OSError as error:
        raise click.ClickException(f"Cannot load the model {name}: {error}") from None
    torch.set_num_threads(max(torch.get_num_threads() - 1, 1))  # One core is left for the window.

    video = playing(source, format) if source else nullcontext()
    with video as newest_frame, ThreadPoolExecutor(1) as worker, window:
        scene = None if source else Scene(window.ctx, SIZE)
        x = readback = answer = mapping = None
        window.status = "waiting for the model"

        for number, seconds in enumerate(window.frames(), 1):
            if scene:
                scene.render(seconds / 20)  # Slowly, since a CPU takes a second to answer.
            frame = scene.colour if scene else newest_frame()
            # One frame at a time is under way: first to the CPU, then through the model.
            if x is None:
                x, asked = tb.to_tensor(frame, preset, resize=side), number
                readback = x.readback()
            ending = number == options["frames"]  # The last frame waits, to have something to show.
            if answer is None and (readback.done() or ending):
                answer = worker.submit(detect, model, readback.result(), threshold)
            if answer and (answer.done() or ending):
                (boxes, classes, labels), mapping = answer.result(), x.mapping
                window.status = f"{len(boxes)} found in frame {asked}: {', '.join(labels[:4])}"
                x = answer = None

            tb.to_screen(frame, viewport=window.area)
            if mapping:
                style = {"labels": labels, "classes": classes, "font_size": 16, "width": 3}
                tb.draw_boxes(None, boxes, mapping=mapping, viewport=window.area, **style)


if __name__ == "__main__":
    run(main)
