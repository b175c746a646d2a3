"""Drawing what a model found over a texture, with shapes that change on every frame.

The peers read the texture back, draw on the CPU and write it again. They antialias and letter in
other ways, so each is held to a mean error. Sizes follow the frame's: at 1080p, an object is 60 to
300 pixels a side.
"""

import cv2
import numpy as np
import torch

import texbridge as tb
from benchmarks.harness import OPENCV, OURS, TORCH, Case
from benchmarks.scenes import Frame, fetch

ROUGH, TOLD, SUPERVISION = "OpenCV, not antialiased", "OpenCV, given the boxes", "supervision"

_NAMES = ("person", "car", "bicycle", "dog", "traffic light", "bus", "backpack", "chair")
_COLOURS = [(139, 69, 247), (255, 61, 87), (0, 130, 110), (200, 90, 0)] * 2
_PALETTE = tb.Palette(_COLOURS)
# COCO's 17 joints in a box of 0..1, and its 19 limbs.
_POSE = np.reshape(
    [
        *(50, 6, 54, 3, 46, 3, 60, 5, 40, 5, 70, 20, 30, 20, 85, 36, 15, 36),
        *(95, 50, 5, 50, 62, 52, 38, 52, 66, 75, 34, 75, 68, 98, 32, 98),
    ],
    (17, 2),
) / 100  # fmt: skip
_LIMBS = [
    (15, 13), (13, 11), (16, 14), (14, 12), (11, 12), (5, 11), (6, 12), (5, 6), (5, 7), (6, 8),
    (7, 9), (8, 10), (1, 2), (0, 1), (0, 2), (1, 3), (2, 4), (3, 5), (4, 6),
]  # fmt: skip


class _Found:
    """A frame, and what a detector found in it."""

    def __init__(self, size, count):
        import supervision

        self.frame, self.count = Frame(size), count
        self.palette = supervision.ColorPalette([supervision.Color(*c[::-1]) for c in _COLOURS])
        self._rgb = np.empty((*size[::-1], 3), np.uint8)

    def renew(self, rng):
        size = np.array(self.frame.size)
        sides = rng.uniform(60, 300, (self.count, 2)) * size.min() / 1080
        corners = rng.random((self.count, 2)) * (size - sides)
        self.boxes = np.hstack([corners, corners + sides]).astype(np.float32)
        self.classes = rng.integers(len(_NAMES), size=self.count)
        self.colours = [_COLOURS[each] for each in self.classes]
        self.frame.restore()

    def through_opencv(self, draw):
        pixels = self.frame.read()
        draw(pixels)
        return self.frame.write(pixels)

    def through_rgb(self, draw):
        """supervision and torchvision take three channels."""
        drawn = draw(cv2.cvtColor(self.frame.read(), cv2.COLOR_RGBA2RGB, self._rgb))
        return self.frame.write(cv2.cvtColor(drawn, cv2.COLOR_RGB2RGBA, self.frame.pixels))

    def through_torch(self, draw):
        def on_planes(rgb):
            return draw(torch.from_numpy(rgb).permute(2, 0, 1)).permute(1, 2, 0).numpy()

        return self.through_rgb(on_planes)

    def case(self, ours, peers, next_frame, error, torch_error):
        contenders = {OURS: lambda: ours() or self.frame.texture} | peers
        allowed = dict.fromkeys(peers, error) | {TORCH: torch_error}
        return Case(contenders, fetch, 0, allowed, next_frame, io_bytes=self.frame.pixels.nbytes)


def boxes(size, count=50):
    """Boxes with a name and a score, in lettering of the same height for all."""
    import supervision as sv
    from matplotlib.font_manager import findfont
    from torchvision.utils import draw_bounding_boxes

    found, font_size = _Found(size, count), max(round(min(size) / 54), 12)
    scale, margin = font_size / 30, round(font_size * 0.3)
    font = findfont("DejaVu Sans")
    outliner = sv.BoxAnnotator(found.palette)
    labeller = sv.LabelAnnotator(found.palette, text_scale=scale, text_padding=margin)

    def next_frame(rng):
        found.renew(rng)
        scores = rng.uniform(0.25, 1, count)
        found.labels = [f"{_NAMES[n]} {p:.2f}" for n, p in zip(found.classes, scores, strict=True)]

    def ours():
        style = {"colours": _PALETTE, "classes": found.classes, "origin": "top"}
        tb.draw_boxes(found.frame.texture, found.boxes, labels=found.labels, **style)

    def opencv(pixels, smooth):
        shift = 4 if smooth else 0
        fine = (found.boxes * 2**shift).astype(int).tolist()
        for box, colour in zip(fine, found.colours, strict=True):
            line = cv2.LINE_AA if smooth else cv2.LINE_8
            cv2.rectangle(pixels, box[:2], box[2:], (*colour, 255), 2, line, shift)
        for box, colour, text in zip(fine, found.colours, found.labels, strict=True):
            (width, height), _ = cv2.getTextSize(text, 0, scale, 1)
            x, y = box[0] >> shift, max(box[1] >> shift, height + 2 * margin)
            far = x + width + 2 * margin, y - height - 2 * margin
            cv2.rectangle(pixels, (x, y), far, (*colour, 255), -1)
            cv2.putText(pixels, text, (x + margin, y - margin), 0, scale, (255,) * 4, 1, line)

    def supervision(rgb):
        detections = sv.Detections(found.boxes, class_id=found.classes)
        return labeller.annotate(outliner.annotate(rgb, detections), detections, found.labels)

    def torchvision(planes):
        style = {"width": 2, "fill_labels": True, "label_colors": "white"}
        style |= {"font": font, "font_size": font_size}
        corners = torch.from_numpy(found.boxes)
        return draw_bounding_boxes(planes, corners, found.labels, found.colours, **style)

    peers = {
        OPENCV: lambda: found.through_opencv(lambda pixels: opencv(pixels, True)),
        ROUGH: lambda: found.through_opencv(lambda pixels: opencv(pixels, False)),
        SUPERVISION: lambda: found.through_rgb(supervision),
        TORCH: lambda: found.through_torch(torchvision),
    }
    # Plates cover more of a small frame. torchvision puts them inside the boxes.
    error = 4.5 * max(1080 / min(size), 1) ** 1.05
    return found.case(ours, peers, next_frame, error, 2.5 * error)


def skeletons(size, count=10):
    import supervision as sv
    from torchvision.utils import draw_keypoints

    found, colour = _Found(size, count), _COLOURS[0]
    joiner = sv.EdgeAnnotator(found.palette.colors[0], 2, [(a + 1, b + 1) for a, b in _LIMBS])
    dotter = sv.VertexAnnotator(found.palette.colors[0], 4)

    def next_frame(rng):
        found.renew(rng)
        corners, sides = (
            found.boxes[:, None, :2],
            (found.boxes[:, 2:] - found.boxes[:, :2])[:, None],
        )
        poses = _POSE + rng.normal(0, 0.03, (count, 17, 2))
        found.points = (corners + poses * sides).astype(np.float32)

    def ours():
        style = {"edges": _LIMBS, "colours": colour, "origin": "top"}
        tb.draw_keypoints(found.frame.texture, found.points, **style)

    def opencv(pixels, smooth):
        shift, line = (4, cv2.LINE_AA) if smooth else (0, cv2.LINE_8)
        fine = (found.points * 2**shift).astype(np.int32)
        limbs = fine[:, _LIMBS].reshape(-1, 2, 2)
        cv2.polylines(pixels, np.ascontiguousarray(limbs), False, (*colour, 255), 2, line, shift)
        for point in fine.reshape(-1, 2).tolist():
            cv2.circle(pixels, point, 4 << shift, (*colour, 255), -1, line, shift)

    def supervision(rgb):
        points = sv.KeyPoints(found.points)
        return dotter.annotate(joiner.annotate(rgb, points), points)

    def torchvision(planes):
        points = torch.from_numpy(found.points)
        return draw_keypoints(planes, points, _LIMBS, colour, radius=4, width=2)

    peers = {
        OPENCV: lambda: found.through_opencv(lambda pixels: opencv(pixels, True)),
        ROUGH: lambda: found.through_opencv(lambda pixels: opencv(pixels, False)),
        SUPERVISION: lambda: found.through_rgb(supervision),
        TORCH: lambda: found.through_torch(torchvision),
    }
    error = 0.4 * max(1080 / min(size), 1) ** 1.2
    return found.case(ours, peers, next_frame, error, 2.5 * error)  # torchvision's lines are white.


def masks(size, count=20, shrink=1):
    """Bool masks on the CPU, `shrink` times smaller than the frame."""
    import supervision as sv
    from torchvision.utils import draw_segmentation_masks

    size = size[0] // shrink * shrink, size[1] // shrink * shrink
    found, small = _Found(size, count), (size[0] // shrink, size[1] // shrink)
    stack, painter = np.zeros((count, *small[::-1]), bool), sv.MaskAnnotator(found.palette)

    def next_frame(rng):
        found.renew(rng)
        stack.fill(False)
        for mask, box in zip(stack.view(np.uint8), found.boxes / shrink, strict=True):
            ellipse = ((box[:2] + box[2:]) / 2).tolist(), (box[2:] - box[:2]).tolist(), 0
            cv2.ellipse(mask, ellipse, 1, -1)

    def ours():
        style = {"colours": _PALETTE, "classes": found.classes, "origin": "top"}
        tb.draw_masks(found.frame.texture, stack, **style)

    def opencv(pixels, is_told):
        corners = found.boxes / shrink + (-1, -1, 2, 2)
        told = corners.clip(0, small * 2).astype(int).tolist()
        for mask, colour, box in zip(stack.view(np.uint8), found.colours, told, strict=True):
            x, y, width, height = (
                (*box[:2], box[2] - box[0], box[3] - box[1]) if is_told else cv2.boundingRect(mask)
            )
            if not width:
                continue
            inside = mask[y : y + height, x : x + width]
            part = pixels[y * shrink : (y + height) * shrink, x * shrink : (x + width) * shrink]
            if shrink > 1:
                inside = cv2.resize(inside, part.shape[1::-1])
            halfway = np.float32(np.column_stack([np.eye(4), (*colour, 255)]) / 2)
            cv2.copyTo(cv2.transform(part, halfway), inside, part)

    def enlarged():
        if shrink == 1:
            return stack
        return np.stack([cv2.resize(mask, size) for mask in stack.view(np.uint8)]).view(bool)

    def supervision(rgb):
        return painter.annotate(rgb, sv.Detections(found.boxes, enlarged(), class_id=found.classes))

    def torchvision(planes):
        return draw_segmentation_masks(planes, torch.from_numpy(enlarged()), 0.5, found.colours)

    peers = {
        OPENCV: lambda: found.through_opencv(lambda pixels: opencv(pixels, False)),
        TOLD: lambda: found.through_opencv(lambda pixels: opencv(pixels, True)),
        SUPERVISION: lambda: found.through_rgb(supervision),
        TORCH: lambda: found.through_torch(torchvision),
    }
    return found.case(ours, peers, next_frame, 3, 6)  # torchvision darkens overlaps.
