"""Keep a video's subject in colour and turn the rest grey, with a pretrained DINOv2.

SOURCE is a video file; by default, a short clip made from a photograph. The sound is kept.
Needs the `model` extra.
"""

import collections
import io
import itertools
import queue
import tempfile
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import click
import numpy as np
import torch
from transformers import Dinov2Model
from transformers.utils import logging

import texbridge as tb
from common.command import PATH, check_output, overwrite_option, run

# How many frames one stage may run ahead of the next.
DEPTH = 3
# The model sees the whole frame, in about this many patches.
PATCHES = 600
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
DIM_GREY = tb.Lut.from_function(lambda rgb: rgb @ np.outer((0.21, 0.72, 0.07), [0.6] * 3), 2)


def delayed(items):
    """Yield each item only once DEPTH later ones have been started."""
    started = collections.deque()
    for item in items:
        started.append(item)
        if len(started) > DEPTH:
            yield started.popleft()
    yield from started


def prefetched(items, thread):
    """Yield the items, which `thread` makes a few steps ahead."""
    for future in delayed(iter(lambda: thread.submit(next, items, None), None)):
        if (item := future.result()) is None:
            return
        yield item


def decode(video, source, sound):
    """Yield the frames of the stream `source`, and put the sound's packets in a queue."""
    for packet in video.demux(source, *video.streams.audio):
        if packet.stream.type == "video":
            yield from packet.decode()
        elif packet.size:
            sound.put(packet)


@torch.inference_mode()
def find_subject(model, pixels):
    """Return a matte with a value for each patch. This thread makes no GL call."""
    output = model(torch.tensor(pixels, device=model.device), output_attentions=True)
    attention = output.attentions[-1][0, :, 0, 1:].mean(0).log()
    features = torch.nn.functional.normalize(output.last_hidden_state[0, 1:])
    features -= features.mean(0)
    # The class token's attention is speckled. Patches that resemble those that it attends to are
    # the subject.
    score = features @ (features.T @ (attention - attention.mean()))
    score = score.reshape(1, pixels.shape[2] // model.config.patch_size, -1)
    score = torch.nn.functional.avg_pool2d(score, 3, 1, 1, count_include_pad=False)[0]
    return (10 * score / score.std().clamp(1e-9) + 2).sigmoid().cpu().numpy()


class Encoder:
    """Writes H.264 with the source's depth, colour tags and timing, and copies the sound."""

    def __init__(self, output, video, source):
        self.output, self.source = output, source
        self.rate = source.guessed_rate or Fraction(25)
        self.stream = output.add_stream("libx264", self.rate, {"crf": "18"})
        try:
            self.sound = {s.index: output.add_stream_from_template(s) for s in video.streams.audio}
        except ValueError as error:
            raise click.ClickException(
                f"Cannot keep the sound: {error}. Give the output the source's suffix, or .mkv."
            ) from None
        self.count = 0

    def write(self, yuv, original, sound):
        if not self.count:
            self.configure(yuv, original)
        frame = yuv.to_av(self.stream)
        frame.pts, frame.time_base = original.pts, self.source.time_base
        if frame.pts is None:  # A raw stream has no timestamps.
            frame.pts, frame.time_base = self.count, 1 / self.rate
        if not self.count:
            self.stream.codec_context.time_base = frame.time_base
        self.output.mux(self.stream.encode(frame))
        self.copy(sound)
        self.count += 1

    def finish(self, sound):
        self.output.mux(self.stream.encode(None))
        self.copy(sound)

    def copy(self, sound):
        while not sound.empty():
            packet = sound.get()
            packet.stream = self.sound[packet.stream.index]
            self.output.mux(packet)

    def configure(self, yuv, original):
        codec = self.stream.codec_context
        (codec.width, codec.height), codec.pix_fmt = yuv.size, yuv.format
        # A texture carries no tags. `to_av` sets the other two.
        codec.color_primaries, codec.color_trc = original.color_primaries, original.color_trc
        if aspect := self.source.sample_aspect_ratio:
            codec.sample_aspect_ratio = 1 / aspect if original.rotation % 180 else aspect


class Compositor:
    """The work on the GPU. Its sizes and formats are those of the first frame."""

    def __init__(self, frame, patch):
        is_deep = frame.format.components[0].bits > 8
        self.format = "yuv420p10le" if is_deep else "yuv420p"
        tagged = tb.to_yuv(frame, self.format)
        self.tags = {"matrix": tagged.matrix, "range": tagged.range}
        self.texture_format = "rgba16" if is_deep else "rgba8"
        width, height = tagged.size
        # H.264 needs even sides for 4:2:0.
        self.size = width + width % 2, height + height % 2
        scale = (PATCHES / (width * height)) ** 0.5
        sides = [patch * max(2, round(side * scale)) for side in self.size]
        self.preset = tb.Transform(size=sides, channels="rgb", mean=MEAN, std=STD, layout="NCHW")

    def upload(self, frame):
        """Return the frame as a texture, and start reading back the model's input."""
        picture = tb.to_render_texture(
            frame, format=self.texture_format, channels="rgb", size=self.size, filter="nearest"
        )
        return picture, tb.to_tensor(picture, self.preset).readback()

    def composite(self, picture, matte):
        """Start reading back the finished frame."""
        canvas = tb.to_render_texture(picture, format=self.texture_format, lut=DIM_GREY)
        tb.to_render_texture(picture, canvas, mask=matte)
        return tb.to_yuv(canvas, self.format, **self.tags).readback()


def convert(video, output, model):
    """Run the four stages at once: decoding, this thread's GL work, the model and encoding."""
    source = video.streams.best("video")
    if source is None:
        raise click.ClickException("The file has no video stream")
    source.thread_type = "AUTO"
    encoder, sound = Encoder(output, video, source), queue.SimpleQueue()

    with (
        ThreadPoolExecutor(1) as decoding,
        ThreadPoolExecutor(1) as inference,
        ThreadPoolExecutor(1) as encoding,
    ):
        frames = prefetched(decode(video, source, sound), decoding)
        if (first := next(frames, None)) is None:
            raise click.ClickException("The video has no frames")
        compositor = Compositor(first, model.config.patch_size)
        # Each stage takes an item some frames after it was started, so it seldom has to wait.
        uploaded = (
            (frame, *compositor.upload(frame)) for frame in itertools.chain([first], frames)
        )
        asked = (
            (frame, picture, inference.submit(find_subject, model, pixels.result()))
            for frame, picture, pixels in delayed(uploaded)
        )
        drawn = (
            (frame, compositor.composite(picture, matte.result()))
            for frame, picture, matte in delayed(asked)
        )
        written = (
            encoding.submit(encoder.write, yuv.result(), frame, sound)
            for frame, yuv in delayed(drawn)
        )
        for each in delayed(written):
            each.result()
    encoder.finish(sound)
    return encoder.count


def sample_clip():
    """Return three seconds of video that drift over a photograph, with a tone."""
    from skimage.data import coffee  # by Rachel Michetti, CC0

    photo, file = tb.load_texture(coffee()), io.BytesIO()
    with av.open(file, "w", "mp4") as clip:
        pictures = clip.add_stream("libx264", 12, {"crf": "18"}, width=540, height=360)
        sound = clip.add_stream("aac", 48000, layout="mono")
        for angle in np.linspace(0, 2 * np.pi, 36, endpoint=False):
            region = tb.Roi(30 + 30 * np.sin(angle), 20 + 20 * np.cos(angle), 540, 360)
            yuv = tb.to_yuv(tb.to_tensor(photo, roi=region), "yuv420p")
            clip.mux(pictures.encode(yuv.to_av(pictures)))
        wave = 0.1 * np.sin(2 * np.pi * 440 * np.arange(3 * 48000) / 48000)
        tone = av.AudioFrame.from_ndarray(np.float32([wave]), "fltp", "mono")
        tone.sample_rate, tone.pts = 48000, 0
        clip.mux(sound.encode(tone) + sound.encode(None) + pictures.encode(None))
    file.seek(0)
    return file


@click.command(help=__doc__)
@click.argument("source", required=False, type=PATH)
@click.option("-o", "--output", type=PATH, default="subject.mp4", show_default=True)
@click.option("--model", "name", default="facebook/dinov2-small", help="A DINOv2's name or folder.")
@overwrite_option
def main(source, output, name, overwrite):
    check_output(output, overwrite, source)
    output.parent.mkdir(parents=True, exist_ok=True)
    logging.disable_progress_bar()
    try:
        model = Dinov2Model.from_pretrained(name, use_safetensors=True, attn_implementation="eager")
    except OSError as error:
        raise click.ClickException(f"Cannot load the model {name}: {error}") from None
    model.to("cuda" if torch.cuda.is_available() else "cpu")

    # The output gets its name only when it is whole. An absolute path is never taken for a URL.
    with tempfile.TemporaryDirectory(dir=output.resolve().parent, prefix=".video-") as folder:
        draft = Path(folder, f"draft{output.suffix}")
        try:
            with (
                av.open(str(source.resolve()) if source else sample_clip()) as video,
                av.open(str(draft), "w") as written,
            ):
                count = convert(video, written, model)
        except (av.FFmpegError, ValueError) as error:
            raise click.ClickException(f"Cannot convert the video: {error}") from None
        draft.replace(output.resolve())
    click.echo(f"Wrote {count} frames to {output}")


if __name__ == "__main__":
    run(main)
