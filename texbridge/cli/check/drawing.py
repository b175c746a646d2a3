"""A check for the kernels that draw."""

import numpy as np

import texbridge as tb
from texbridge.cli.check.cases import (
    HALF_LEVEL,
    HEIGHT,
    WIDTH,
    Results,
    check,
    noise,
    on_gpu,
    picture_of,
    texture_of,
)


@check("drawing")
def _drawing() -> Results:
    masks = np.zeros((2, HEIGHT, WIDTH), bool)
    masks[0, 5:40, 10:80], masks[1, 30:60, 50:90] = True, True
    for channels in (4, 3):  # Shaders store to the first, and reach the second through a buffer.
        picture = noise(HEIGHT, WIDTH, channels)
        target, answer = texture_of(picture), picture.astype(np.float64)
        red, blue = np.array([(255, 0, 0, 255), (0, 0, 255, 255)])[:, :channels]

        # The second mask is blended over the first, which the same thread has just stored.
        tb.draw_masks(target, on_gpu(masks), colours=["red", "blue"], opacity=0.25)
        for mask, colour in zip(masks, (red, blue), strict=True):
            answer[mask] += (colour - answer[mask]) / 4
        yield picture_of(target), answer, 2 * HALF_LEVEL

        answer = picture_of(target).copy()
        tb.draw_boxes(target, [[20, 10, 70, 50]], colours="red")
        answer[[9, 10, 49, 50], 19:71] = answer[9:51, [19, 20, 69, 70]] = red
        tb.draw_keypoints(target, [[-9, 30], [200, 30]], edges=[(0, 1)], colours="blue")
        answer[29:31] = blue
        yield picture_of(target), answer

    target = texture_of(np.zeros((HEIGHT, WIDTH, 4), np.uint8))
    tb.draw_boxes(target, [[0, 0, 9, 9]], labels=["H"], font_size=40, width=0, colours="blue")
    yield picture_of(target)[[0, 0], [0, -1]], [(0, 0, 255, 255), (0, 0, 0, 0)]
    yield picture_of(target).max((0, 1)), [255] * 4
