"""The package works away from the checkout: from a wheel, and from a git URL."""

import site
import subprocess
import venv
import zipfile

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
    shaders = {f"texbridge/glsl/{path.name}" for path in (ROOT / "texbridge/glsl").iterdir()}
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
        return subprocess.check_output(command, cwd=tmp_path, env=without_display(), text=True)

    assert run("python", "-c", "import texbridge; print(texbridge.__file__)").startswith(str(home))
    assert "Wrote texbridge-demo.png" in run("texbridge", "demo")
    python("-m", "texbridge", "demo", "-o", tmp_path / "checkout.png")
    ours, checkouts = (
        Image.open(tmp_path / name) for name in ("texbridge-demo.png", "checkout.png")
    )
    np.testing.assert_array_equal(ours, checkouts)
