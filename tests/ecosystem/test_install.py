"""The package works away from the checkout: from a wheel, from a git URL, and beside Triton."""

import site
import subprocess
import venv
import zipfile
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from support.windows import ROOT, python, without_display


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_shaders_and_the_type_marker(wheel):
    files = (ROOT / "texbridge/glsl").rglob("*.*")
    shaders = {path.relative_to(ROOT).as_posix() for path in files if path.suffix != ".pyc"}
    assert shaders | {"texbridge/py.typed"} <= set(zipfile.ZipFile(wheel).namelist())


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_once_installed(source, request, tmp_path):
    home = tmp_path / "env"
    venv.create(home, symlinks=True)
    package = request.getfixturevalue("wheel") if source == "wheel" else f"git+{ROOT.as_uri()}"
    python("-m", "pip", "--python", home / "bin/python", "install", "--no-deps", package)
    # This borrows the dependencies, but not their folder's .pth files, which name the checkout.
    installed = next(home.glob("lib/*/site-packages"))
    (installed / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    def run(program, *arguments):
        command = [home / "bin" / program, *arguments]
        env = without_display() | {"PYTHONPATH": ""}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    assert run("python", "-c", "import texbridge; print(texbridge.__file__)").startswith(str(home))
    assert "Wrote texbridge-demo.png" in run("texbridge", "demo")
    python("-m", "texbridge", "demo", "-o", tmp_path / "checkout.png")
    ours, checkouts = (
        Image.open(tmp_path / name) for name in ("texbridge-demo.png", "checkout.png")
    )
    np.testing.assert_array_equal(ours, checkouts)


@pytest.mark.skipif(not find_spec("triton"), reason="this build of PyTorch comes without Triton")
def test_triton_loads_after_a_context():
    """Triton and Mesa each bring an LLVM, and Mesa 22 offers its own to the whole process."""
    program = """
import numpy as np, texbridge as tb
tb.context()
import triton
print(tb.to_tensor(np.full((4, 4), 255, np.uint8), size=(2, 2)).numpy().sum())
"""
    assert float(python("-c", program).stdout) == pytest.approx(4)
