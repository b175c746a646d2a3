"""What a GPU would be asked to do. The plans are made without GL."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import texbridge as tb
from support.pictures import assert_close, noise, texture_of
from support.planning import dispatches
from support.windows import ROOT
from texbridge.convert import keywords
from texbridge.convert.to_picture.options import PictureTransform
from texbridge.convert.to_tensor.conversion import conversion_for
from texbridge.convert.to_tensor.options import options_for
from texbridge.convert.to_tensor.regions import WHOLE
from texbridge.engine import run
from texbridge.engine.run import Runner
from texbridge.engine.sources.gl import TextureKind
from texbridge.engine.spec import Hardware, Look
from texbridge.gl import constants as GL
from texbridge.gl import kernel as kernels
from texbridge.gl.device import Singletons
from texbridge.gl.formats import FORMATS
from texbridge.gl.shader_source import ShaderSource, Variant
from texbridge.gl.tuning import GPU

pytestmark = pytest.mark.one_tuning

PRESETS = ["IMAGENET", "VIT", "CLIP", "DETR", "YOLO"]


def plan_of(transform, size):
    """The plan for an RGBA8 texture on a GPU."""
    options, kind = (
        options_for(transform, {}),
        TextureKind(GL.TEXTURE_2D, size, 1, FORMATS["rgba8"], None),
    )
    request = options.transform, options.traits, kind, None, Look(), WHOLE, None, Hardware(GPU)
    return conversion_for(*request).plan.fixed


def test_planning_needs_no_gl(monkeypatch):
    script = (
        "from test_planner import plan_of, tb\n"
        "from texbridge.gl import native\n"
        "assert plan_of(tb.presets.CLIP, (3840, 2160)).passes and not native.current_handle()"
    )
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "/nonexistent")
    path = f"import sys; sys.path[:0] = {[str(ROOT / 'tests'), str(ROOT / 'tests/convert')]}\n"
    subprocess.run([sys.executable, "-c", path + script], check=True)


@pytest.mark.parametrize("name", ["IMAGENET", "VIT", "CLIP"])
def test_4k_to_224_fills_a_large_gpu(name):
    passes = plan_of(getattr(tb.presets, name), (3840, 2160)).passes
    heavy = max(passes, key=lambda each: each.threads * each.fetches)
    assert heavy.threads >= 250_000
    assert heavy.threads <= np.prod(heavy.groups) * 128 < 1.1 * heavy.threads


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("size", [(320, 200), (1280, 720), (1531, 977), (3840, 2160), (2160, 3840)])
def test_no_thread_of_a_preset_makes_more_than_100_fetches(name, size):
    assert max(each.fetches for each in plan_of(getattr(tb.presets, name), size).passes) <= 100


def test_the_same_size_has_a_thread_for_each_pixel():
    (only,) = plan_of(tb.Transform(channels=3), (1920, 1080)).passes
    assert (only.kernel.file, only.threads, only.fetches) == ("kernels/direct.comp", 1920 * 1080, 1)
    (only,) = plan_of(tb.Transform(channels=3, dtype="uint8"), (1920, 1080)).passes
    assert only.threads == 1920 * 1080 // 4  # three bytes are less than a word


def test_weights_are_worked_out_once(ctx, device, monkeypatch):
    monkeypatch.setattr(device, "tuning", GPU)
    texture = texture_of(ctx, noise((301, 411, 4)))
    with dispatches() as calls:
        for _ in range(3):
            tb.to_tensor(texture, size=(37, 29))
    written = [each.writes and each.writes[0] for _, each in calls]
    assert written == ["weights"] * 2 + ["work", None] * 3


def test_a_list_of_textures_takes_few_dispatches(ctx, tuning):
    pictures = noise((70, 6, 8, 4))
    textures = [texture_of(ctx, picture) for picture in pictures]
    units = min(ctx.info["GL_MAX_TEXTURE_IMAGE_UNITS"], 32) - 4
    with dispatches() as calls:
        assert_close(tb.to_tensor(textures).numpy(), pictures / 255)
    if tuning.least_copied_pixels != 0:  # llvmpipe reads large textures one by one, in bands
        assert len(calls) <= -(-70 // units)
    for options in ({"size": (3, 2)}, {"roi": tb.Roi.from_xyxy(noise((70, 4)) % 3 + [0, 0, 4, 4])}):
        options = {"size": (5, 5)} | options
        assert_close(tb.to_tensor(textures, **options), tb.to_tensor(pictures, **options), 1e-5)


def spirv_capabilities(variant):
    assert shutil.which("glslangValidator"), "On Debian or Ubuntu: apt-get install glslang-tools"
    command = ["glslangValidator", "-G", "--aml", "--amb", "-H", "--stdin", "-S", "comp"]
    done = subprocess.run(
        [*command, "-o", "/dev/null"],
        input=ShaderSource(variant).text,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, ShaderSource(variant).locate_errors(done.stdout)
    return {line.split()[1] for line in done.stdout.splitlines() if " Capability " in line}


@pytest.fixture
def gpu_variants(device, monkeypatch):
    """The variants that the test's calls need on a GPU."""
    monkeypatch.setattr(device, "tuning", GPU)
    variants, real = set(), Runner.run
    monkeypatch.setattr(
        Runner,
        "run",
        lambda r, plan, *rest: variants.update(*plan.kernels.values()) or real(r, plan, *rest),
    )
    return variants


def test_no_doubles_and_no_software_tricks_reach_a_gpu(ctx, gpu_variants):
    frame, target = texture_of(ctx, noise((700, 900, 4))), ctx.texture((900, 700), 4)
    rois = [tb.Roi(5, 5, 300, 200, 10), tb.Roi(50, 50, 30, 20)]
    for name in PRESETS:
        for source in (frame, noise((90, 120, 3)), tb.Yuv(bytes(24), (4, 4))):
            tb.to_tensor(source, getattr(tb.presets, name))
    for roi in (rois[0], rois):
        crops = tb.to_tensor(frame, tb.presets.VIT, roi=roi, isolate=True, dtype="float16")
        mapping = tb.presets.VIT.mapping(frame, roi)
        tb.to_render_texture(crops, target, mapping=mapping, feather=4, mask=np.ones((4, 4), "f4"))
    logits, classes = tb.Tensor(noise((21, 80, 80), "f4"), layout="NCHW"), tb.Palette("tab20b")
    overlay = {"mapping": tb.presets.YOLO.mapping(frame), "opacity": 0.5}
    tb.to_render_texture(logits, target, lut=classes, from_channel=1, **overlay)
    tb.to_render_texture(logits, target, lut=tb.Colormap(range="auto"), **overlay)
    for dtype in ("int32", "int64"):
        labels = tb.to_tensor(logits, size=(160, 160), argmax=True, dtype=dtype)
        tb.to_render_texture(labels, target, lut=classes, **overlay)
    screen = ctx.simple_framebuffer((300, 200))
    screen.use()
    for source in (frame, crops, noise((9, 9, 3), "f4")):
        tb.to_screen(source, lut=tb.Lut.identity(3), dither=True)

    assert {each.file.removeprefix("kernels/") for each in gpu_variants} == {
        f"{name}.comp"
        for name in ("direct", "separable", "warp", "paste", "paste_stages", "extremes")
    }
    with ThreadPoolExecutor(2) as pool:
        for capabilities in pool.map(spirv_capabilities, gpu_variants):
            assert "Shader" in capabilities
            assert not capabilities & {"Float64", "Int64"}
    assert not any("SETTING" in ShaderSource(each).text for each in gpu_variants)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "float64"])
@pytest.mark.sweep
def test_wide_numbers_need_no_doubles(ctx, gpu_variants, dtype):
    values = np.zeros((8, 8, 3), dtype)
    for options in ({}, {"scale": 3}, {"size": (3, 3)}, {"scale": 3, "dtype": dtype}):
        tb.to_tensor(values, **options)
    tb.to_render_texture(values, format="rgba32i", scale=3)
    for ends in ("auto", (0, 9)):
        tb.to_image(values, lut=tb.Colormap(range=ends))
    with ThreadPoolExecutor(2) as pool:
        assert not set().union(*pool.map(spirv_capabilities, gpu_variants)) & {"Float64", "Int64"}


def test_a_shader_error_names_its_file_and_line(device):
    lines = (ROOT / "texbridge/glsl/lib/invocation.glsl").read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if "GROUP_SIZE" in line)
    variant = Variant.of("lib/invocation.glsl", (("GROUP_SIZE", "nonesuch"),), GPU)
    with device.guard, pytest.raises(tb.TexbridgeError, match=f"lib/invocation.glsl:{number}"):
        kernels.Kernel(device, variant)
    source = ShaderSource(variant)
    line = 1 + variant.header.count("\n") + 2  # After the version and the settings.
    for log in (f"0({line}) : error C1008", f"ERROR: 0:{line}: 'x'"):  # NVIDIA's and AMD's
        assert "lib/invocation.glsl:2" in source.locate_errors(log)


def test_an_unknown_uniform_is_an_error(device, gpu_variants):
    tb.to_tensor(noise((2, 2, 3)))
    with device.guard as state, pytest.raises(AssertionError, match="no uniform scael"):
        state.keep_program()
        kernels.compiled(device, gpu_variants.pop()).set([("scael", 2)])


def test_every_option_is_a_typed_keyword():
    assert keywords.TransformKeywords.__annotations__.keys() == vars(tb.Transform()).keys()
    assert set(PictureTransform._fields) <= keywords.PictureKeywords.__annotations__.keys()


def test_kernels_that_are_no_longer_used_are_freed(device, monkeypatch):
    monkeypatch.setattr(kernels, "_MOST_KERNELS", 2)
    monkeypatch.setattr(run, "_MOST_PLANS", 2)
    monkeypatch.setattr(device, "singletons", Singletons(device))

    def programs():
        with device.guard:
            return sum(map(device.gl.IsProgram, range(1, 20000)))

    before, picture = programs(), noise((2, 2, 4))
    for order in ("r", "g", "b", "a", "rg", "gb", "ba", "ar"):
        expected = picture[..., ["rgba".index(letter) for letter in order]] / 255
        assert_close(tb.to_tensor(picture, channels=order).numpy()[0], expected)
    assert programs() <= before + 4
