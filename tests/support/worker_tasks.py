"""What the workers of test_workers.py run. Spawned processes import it, so it stays light."""

import os

import texbridge as tb
from support.pictures import noise

TRANSFORM = tb.presets.VIT.replace(size=(24, 16))
COUNT = 6


def picture(index):
    return noise((30 + index, 50 - index, 3), seed=index)


def convert(index, transform=TRANSFORM):
    return tb.to_tensor(picture(index), transform)


def convert_to_share(index, transform):
    """Dask pickles a result on another thread, or hands it to one, so it must leave the GPU."""
    tensor = convert(index, transform)
    tensor.detach()
    return tensor


def paint(tensor, lut):
    return tb.to_image(tensor.numpy(), layout="NCHW", mean=0.5, std=0.5, lut=lut)


class Pictures:
    def __len__(self):
        return COUNT

    def __getitem__(self, index):
        return convert(index).download()[0], os.getpid()
