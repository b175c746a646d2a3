"""The command line loses nothing and hides nothing: limits, signals, inputs and skipped files."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import texbridge as tb
from support.command_line import LUT, PICTURE, files, load, save
from support.command_line import texbridge as texbridge
from support.pictures import noise
from support.windows import PATIENCE, python
from texbridge.grading.batch import Batch
from texbridge.grading.jobs import Job, JobPlan

posix = pytest.mark.skipif(os.name != "posix", reason="It needs POSIX limits, signals or links")


def limited(name, amount, line):
    """Run a command that must fail under a resource limit, and return its stderr's lines."""
    script = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_{name}, ({amount},) * 2)
from texbridge.cli.main import main
main()
"""
    env = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true", "PYTHONDONTWRITEBYTECODE": "1"}
    return python("-c", script, *line.split(), env=env, status=1).stderr.splitlines()


@posix
@pytest.mark.parametrize(
    "line",
    [
        "to-tensor big.png -o a.npy --size 16x16 --overwrite",
        "to-tensor big.png -o new.npy",
        "to-image big.npy -o a.png --overwrite",
        "grade big.png -o a.png --lut noir --overwrite",
        "demo -o a.png --overwrite",
        "view big.npy --headless --screenshot a.png --overwrite",
    ],
)
@pytest.mark.sweep
def test_a_full_disk_is_noticed_and_leaves_the_old_file(texbridge, line):
    save("big.png", noise((30, 30, 3)))
    np.save("big.npy", noise((30, 30, 3)))
    before = files()
    (error,) = limited("FSIZE", 1024, line)
    assert error.startswith("error: ") and "Cannot write" in error
    assert files() == before


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a limit on address space")
@pytest.mark.parametrize("command", ["to-tensor", "grade --lut noir"])
def test_running_out_of_memory_fails_one_file(texbridge, monkeypatch, command):
    for name in ("a", "c", "d"):
        save(f"in/{name}.png", PICTURE)
    if command == "to-tensor":
        Image.new("1", (11000, 11000)).convert("P").save("in/b.png", compress_level=1)
    else:
        Image.new("I;16", (11000, 11000)).save("in/b.png", compress_level=1)
    for name in ("LP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # Each thread takes address space.
        monkeypatch.setenv(name, "2")
    (error,) = limited("AS", 2_200_000 * 1024, f"{command} in -o out --workers 2")
    assert "b.png" in error and "memory" in error
    assert {Path(name).stem for name in files("out")} == {"a", "c", "d"}


def test_a_job_that_a_neighbour_starved_gets_a_second_try(tmp_path):
    tries = []

    def read(source):
        tries.append(source.name)
        if source.name == "huge" or tries == ["starved"]:
            raise MemoryError

    jobs = [Job(Path(name), tmp_path / name) for name in ("starved", "huge", "small")]
    outcomes = Batch(JobPlan(jobs), read, lambda *_: None, lambda *_: None).run(workers=1)
    failed = {each.source.name: each.error is not None for each in outcomes}
    assert failed == {"starved": False, "huge": True, "small": False}


# The command stops in the middle of a write, says so, and goes on once it has had its signal.
STOPPING = """
import contextlib, sys
from texbridge.io import outputs
from texbridge.cli.main import main

@contextlib.contextmanager
def writing(*arguments, original=outputs.writing):
    with original(*arguments) as file:
        yield file
        print("writing", flush=True)
        sys.stdin.read()

outputs.writing = writing
main()
"""


@posix
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("to-tensor a.png -o out", "SIGTERM"),
        ("grade a.png -o out --lut noir", "SIGHUP"),
        ("demo -o out/a.png", "SIGTERM"),
    ],
)
def test_a_signal_in_a_write_leaves_no_temporary_file(texbridge, line, name):
    number, pipe = getattr(signal, name), subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", STOPPING, *line.split()],
        stdin=pipe,
        stdout=pipe,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"writing\n"
        assert [each.suffix for each in Path("out").iterdir()] == [".tmp"]
        process.send_signal(number)
        process.communicate(timeout=PATIENCE)
    assert process.returncode == 128 + number
    assert set(files("out")) <= {"a.npy", "a.png"}


@pytest.mark.parametrize(
    "line",
    [
        "grade a.png -o luts/a.png --lut luts/a.png --lut-layout unreal",
        "grade a.png -o luts --lut luts/a.png --lut-layout unreal",
        "to-image a.npy -o luts --lut luts/a.png --lut-layout unreal",
        "demo --lut luts/a.png --lut-layout unreal -o luts/a.png",
        "demo a.png -o a.png",
        "demo a.png -o new/../a.png",
        "demo texbridge-demo.png",
        "view a.png --headless --screenshot a.png",
        "view a.npy --lut luts/a.png --lut-layout unreal --headless --screenshot luts/a.png",
        "grade in -o in/originals --lut noir",
        "grade in -o in/.hidden --lut noir",
        "grade in -o in/originals/a.png --lut noir",
        pytest.param("grade a.png -o link.png --lut noir", marks=posix),
        pytest.param("grade in -o linked --lut noir", marks=posix),
        pytest.param("to-tensor a.png -o link.npy --preset config.json", marks=posix),
    ],
)
def test_no_input_is_replaced(texbridge, line):
    for name in ("texbridge-demo.png", "in/a.png", "in/.hidden/a.png"):
        save(name, PICTURE)
    if "originals" in line or "linked" in line:
        save("in/originals/a.png", 255 - PICTURE)
    if line.endswith("originals/a.png --lut noir"):
        Path("in/a.png").unlink()
    save("luts/a.png", noise((4, 16, 3)))
    Path("config.json").write_text('{"image_processor_type": "ViTImageProcessor"}')
    if "link" in line:
        links = {"link.png": "a.png", "linked": "in/originals", "link.npy": "config.json"}
        for name, target in links.items():
            Path(name).symlink_to(target)
    before = files()
    assert "never replaced" in texbridge(line + " --overwrite", 1).err
    assert files() == before


def test_results_beside_their_sources_can_be_replaced(texbridge):
    save("in/a.png", PICTURE)
    texbridge("to-tensor in -o in")
    texbridge("to-tensor in -o in --dtype uint8 --overwrite")
    np.testing.assert_array_equal(np.load("in/a.npy")[0], PICTURE)


@posix
def test_every_file_is_converted_or_reported(texbridge):
    for name in ("in/a.png", "elsewhere/b.png", "in/.c.png", "in/.cache/d.png"):
        save(name, PICTURE)
    for name in ("e.jfif", "f.JPE", "g.pnm", "h.pcx"):
        Image.fromarray(PICTURE).save(f"in/{name}")
    Path("in/no-suffix").write_bytes(Path("a.png").read_bytes())
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/loop").symlink_to(".")
    printed = texbridge("to-tensor in -o out")
    assert set(files("out")) == {f"{name}.npy" for name in ("a", "linked/b", *"efgh")}
    for name in (".c.png", ".cache", "no-suffix", "loop"):
        assert f"in/{name}" in printed.err
    with pytest.warns(UserWarning) as caught:
        tb.grade("in", "graded", LUT)
    assert "no-suffix" in " ".join(str(each.message) for each in caught)

    Path("in/i.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    Path("in/broken.png").symlink_to("nowhere")
    errors = texbridge("to-tensor in -o again", 1).err
    assert "HEIC" in errors and "broken.png: it does not exist" in errors


@pytest.mark.parametrize(
    ("shape", "options", "size"),
    [
        ((1, 3, 64, 48), "", (48, 64)),
        ((1, 64, 80), "--colormap magma", (80, 64)),
        ((1, 64, 80, 21), "--from-channel 5 --colormap magma", None),
        ((1, 64, 80, 21), "--from-channel 5 --colormap magma --layout NHWC", (80, 64)),
        ((1, 64, 80, 20), "--palette tab20", (80, 64)),
        ((1, 20, 64, 80), "--palette tab20", (80, 64)),
        ((1, 256, 64, 64), "--from-channel 5 --colormap magma --layout NCHW", (64, 64)),
        ((1, 24, 32, 3), "--preset imagenet", (32, 24)),
        ((1, 256, 64, 64), "--from-channel 5 --colormap magma", None),
        ((21, 32, 40), "--palette tab20", None),
    ],
)
def test_a_layout_is_inferred_or_asked_for(texbridge, shape, options, size):
    np.save("x.npy", noise(shape, np.float32))
    lines = "to-image x.npy -o x.png", "view x.npy --headless --screenshot s.png"
    if size is None:
        for line in lines:
            assert "--layout NCHW" in texbridge(f"{line} {options}", 1).err
    else:
        texbridge(f"{lines[0]} {options}".strip())
        assert load("x.png").shape[1::-1] == size
        texbridge(f"{lines[1]} {options}".strip())


@pytest.mark.parametrize("suffix", ["exr", "pfm", "hdr", "jxl"])
def test_hdr_files_go_there_and_back(texbridge, suffix):
    light = np.repeat(2.0 ** np.arange(-3, 5, dtype=np.float32), 6).reshape(2, 8, 3)
    np.save("light.npy", light)
    texbridge(f"to-image light.npy -o in --format {suffix}" + " --depth 32" * (suffix == "jxl"))
    tb.Lut.from_function(lambda rgb: rgb * 2, 2, domain=(0, 2)).save("double.cube")
    texbridge("grade in -o out --lut double.cube")
    assert set(files("out")) == {f"light.{suffix}"}
    texbridge("to-tensor in -o back")
    texbridge("to-tensor out -o doubled")
    np.testing.assert_array_equal(np.load("back/light.npy")[0], light)
    np.testing.assert_allclose(np.load("doubled/light.npy")[0], np.minimum(2 * light, 4), 1e-5)
