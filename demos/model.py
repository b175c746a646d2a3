"""A pretrained ResNet watches a moving picture, and the window never waits for it.

SOURCE is a video or a picture; by default, a photograph of a cat. Needs the `model` extra.
"""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import av
import click
import torch
from PIL import Image
from skimage.data import chelsea
from transformers import ResNetForImageClassification
from transformers.utils import cached_file, logging

import texbridge as tb
from common.command import PATH, check_output, run, window_options
from common.window import Window

SIDE = 480
HEAT = tb.Colormap([(0.0, 0.0, 0.2, 0.85), (0.5, 0.0, 0.5, 0.55), (1.0, 0.4, 0.0, 0.6), "yellow"])


def drifting(picture):
    """Yield square frames that drift over a still picture."""
    photo = tb.load_texture(picture)
    side = 0.9 * min(photo.size)
    for step in itertools.count():
        x = (photo.width - side) * (0.5 + 0.5 * math.sin(step / 50))
        y = (photo.height - side) * (0.5 + 0.5 * math.sin(step / 31))
        yield tb.to_tensor(photo, roi=tb.Roi(x, y, side, side), size=(SIDE, SIDE), dtype="uint8")


def playing(path):
    """Yield a video's frames, over and over."""
    while True:
        frame = None
        try:
            with av.open(str(path.resolve())) as video:
                for frame in video.decode(video.streams.video[:1]) if video.streams.video else ():
                    yield tb.to_tensor(frame, channels="rgb", dtype="uint8")
        except av.FFmpegError as error:
            raise click.ClickException(
                f"{path} is not a video that FFmpeg can read: {error}"
            ) from None
        if frame is None:
            raise click.ClickException(f"{path} has no video frames")


@torch.inference_mode()
def classify(model, pixels):
    """Return the best label, and a map of the evidence for it. This thread makes no GL call."""
    features = model.resnet(torch.tensor(pixels)).last_hidden_state[0]
    linear = model.classifier[1]
    chance, best = linear(features.mean((1, 2))).softmax(0).max(0)
    evidence = torch.einsum("c,chw->hw", linear.weight[best], features).relu()
    label = f"{model.config.id2label[int(best)].split(',')[0]} {chance:.0%}"
    return label, (evidence / evidence.max()).numpy()


@click.command(help=__doc__)
@click.argument("source", required=False, type=PATH)
@click.option("--model", "name", default="microsoft/resnet-50", help="A ResNet's name or folder.")
@window_options
def main(source, name, **options):
    hints = "Q: quit" if source else "Q: quit    Photograph: Stefan van der Walt (CC0)"
    check_output(options["screenshot"], options["overwrite"], source)
    window = Window("texbridge model", (2 * SIDE, SIDE), hints=hints, **options)
    logging.disable_progress_bar()
    try:
        preset = tb.presets.from_huggingface(cached_file(name, "preprocessor_config.json"))
        model = ResNetForImageClassification.from_pretrained(name, use_safetensors=True)
    except OSError as error:
        raise click.ClickException(f"Cannot load the model {name}: {error}") from None
    is_video = source and source.suffix.lower() not in Image.registered_extensions()

    with window, ThreadPoolExecutor(1) as worker:
        frames = playing(source) if is_video else drifting(source or chelsea())
        asked = readback = answer = result = None
        window.status = "waiting for the model"

        for number, _ in enumerate(window.frames(), 1):
            frame = next(frames)
            # One frame at a time is under way: first to the CPU, then through the model.
            if asked is None:
                asked, readback = (number, frame), tb.to_tensor(frame, preset).readback()
            ending = number == options["frames"]  # the last frame waits, to have something to show
            if answer is None and (readback.done() or ending):
                answer = worker.submit(classify, model, readback.result())
            if answer and (answer.done() or ending):
                (seen_number, seen), (label, heat) = asked, answer.result()
                mapping = preset.mapping((seen.width, seen.height))
                result = tb.to_render_texture(seen)
                tb.to_render_texture(
                    heat, result, mapping=mapping, filter="bicubic", lut=HEAT, opacity=0.8
                )
                window.status = f"{name} saw in frame {seen_number}: {label}"
                asked = answer = None

            tb.to_screen(frame, viewport=window.panel(0, 2))
            window.label(f"Live: frame {number}", window.panel(0, 2))
            if result:
                tb.to_screen(result, viewport=window.panel(1, 2))
                window.label(f"Frame {seen_number}: {label}", window.panel(1, 2))


if __name__ == "__main__":
    run(main)
