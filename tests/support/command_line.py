"""Running the command line in a folder of its own. OpenCV writes and reads its pictures."""

import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import texbridge as tb
from support.pictures import noise
from texbridge.cli import main as cli

LUT = tb.Lut(noise((5, 5, 5, 3), np.float32))
PICTURE = noise((9, 13, 3))


@pytest.fixture
def texbridge(tmp_path, monkeypatch, capsys):
    """Run a command in a folder that holds a.png, a.npy and look.cube. Return what it printed."""
    monkeypatch.chdir(tmp_path)
    save("a.png", PICTURE)
    np.save("a.npy", PICTURE)
    LUT.save("look.cube")

    def run(line, status=0):
        monkeypatch.setattr(sys, "argv", ["texbridge", *line.split(" ")])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed
        return printed

    return run


def swap_red_and_blue(pixels):
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(name, swap_red_and_blue(pixels))


def load(name):
    return swap_red_and_blue(cv2.imread(name, cv2.IMREAD_UNCHANGED))


def files(folder="."):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}
