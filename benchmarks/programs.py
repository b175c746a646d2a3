"""Whole processes, from start to exit."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.harness import NUMPY, OURS, Case
from benchmarks.outputs import look
from benchmarks.scenes import picture

FILES = 12

# The encoders' settings are those of `texbridge grade`.
_PILLOW_GRADE = """
from pathlib import Path
import numpy as np
from PIL import Image, ImageFilter
table = ImageFilter.Color3DLUT(33, np.load("table.npy"))
Path("pillow").mkdir(exist_ok=True)
for path in Path("shots").iterdir():
    graded = Image.open(path).filter(table)
    graded.save(Path("pillow", path.name), quality=95, subsampling=0, compress_level=3)
"""
_PILLOW_TO_TENSOR = """
from pathlib import Path
import numpy as np
from PIL import Image
Path("pillow").mkdir(exist_ok=True)
for path in Path("shots").iterdir():
    small = np.asarray(Image.open(path).resize((224, 224), Image.Resampling.BILINEAR))
    np.save(Path("pillow", path.stem), small.transpose(2, 0, 1)[None] / np.float32(127.5) - 1)
"""


def _python(*arguments, folder=None):
    # The driver's shader cache starts empty, so only the first run compiles, as for a user.
    cache = (
        {"MESA_SHADER_CACHE_DISABLE": "false", "MESA_SHADER_CACHE_DIR": folder} if folder else {}
    )
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | cache, check=True, capture_output=True)


def _shots(size, suffix):
    """Return a new folder whose `shots` holds the pictures."""
    root = Path(tempfile.mkdtemp())
    (root / "shots").mkdir()
    for seed in range(FILES):
        image = Image.fromarray(picture(size, seed)[..., :3])
        image.save(root / "shots" / f"{seed}{suffix}", compress_level=1)
    return root


def _program(root, result, *arguments):
    return lambda: _python(*arguments, folder=str(root)) or root / result


def grade(size, suffix):
    root = _shots(size, suffix)
    look().save(root / "look.cube")
    np.save(root / "table.npy", look().table.transpose(2, 1, 0, 3).ravel())
    command = "-m texbridge grade shots --lut look.cube --output ours --overwrite"
    contenders = {
        OURS: _program(root, f"ours/0{suffix}", *command.split()),
        NUMPY: _program(root, f"pillow/0{suffix}", "-c", _PILLOW_GRADE),
    }
    return Case(contenders, Image.open, approximate={NUMPY: 1})


def to_tensor(size):
    """JPEG files to .npy files that hold the VIT preset's tensors."""
    root = _shots(size, ".jpg")
    command = "-m texbridge to-tensor shots --preset vit --output ours --overwrite"
    contenders = {
        OURS: _program(root, "ours/0.npy", *command.split()),
        NUMPY: _program(root, "pillow/0.npy", "-c", _PILLOW_TO_TENSOR),
    }
    return Case(contenders, np.load, 4.01 / 255)


def importing():
    contenders = {
        OURS: lambda: _python("-c", "import numpy, moderngl, texbridge"),
        "numpy and moderngl alone": lambda: _python("-c", "import numpy, moderngl"),
    }
    return Case(contenders, read=lambda _: 0)
