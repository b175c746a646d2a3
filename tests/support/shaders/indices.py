"""Finding indices that are constant and out of range once a shader is inlined and unrolled.

NVIDIA's compiler is reported to refuse those (error C1068), even in a branch that is never taken.
"""

import re
import subprocess
import tempfile
from pathlib import Path

# Dead branches must stay, so this leaves out the passes that remove them. Each round can make more
# bounds and conditions constant. spirv-opt works outwards, so it does not unroll a loop around one
# whose bounds vary.
_PASSES = (
    "--skip-validation --merge-return --inline-entry-points-exhaustive --eliminate-dead-functions "
    "--private-to-local --ssa-rewrite --simplify-instructions"
    + " --loop-unroll --simplify-instructions --if-conversion --simplify-instructions"
    * 2
)
_LOOP = re.compile(r"\b(for|while) ?\((?![^\n{;]*\);)")  # but not the end of a do-while
_INSTRUCTION = re.compile(r"^(?:(%\d+) = )?Op(\w+) ?(.*)$", re.MULTILINE)


class ToolError(Exception):
    """glslang or spirv-opt refused the shader."""


def index_faults(text):
    """Return a sentence for each line of the shader that has such an index."""
    try:
        if not any(_out_of_range(_unrolled(text))):
            return []
        found = dict(_out_of_range(_unrolled(text, "-g")))  # Line numbers make it slower.
    except ToolError as error:
        return [str(error)]
    lines = text.splitlines()
    return [f"{fault} in `{lines[number - 1].strip()}`" for number, fault in sorted(found.items())]


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ToolError(f"{command[0]} failed: {' '.join((done.stdout + done.stderr).split())}")
    return done.stdout


def _unrolled(text, *options):
    """Return the shader's SPIR-V as assembly."""
    version, rest = text.split("\n", 1)
    rest = _LOOP.sub(r"[[unroll]] \g<0>", rest)
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "shader.comp"), Path(folder, "shader.spv")
        extension = "#extension GL_EXT_control_flow_attributes : require"
        source.write_text(f"{version}\n{extension}\n#line 2\n{rest}")
        _run("glslangValidator", "-G", "--aml", "--amb", "--quiet", *options, source, "-o", binary)
        _run("spirv-opt", *_PASSES.split(), binary, "-o", binary)
        return _run("spirv-dis", "--raw-id", "--no-indent", binary)


def _out_of_range(assembly):
    """Yield the line, if it is known, and a description of each such index."""
    defined, line = {}, 0
    for result, operation, rest in _INSTRUCTION.findall(assembly):
        operands = rest.split()
        defined[result] = operation, operands
        if operation == "Line":
            line = int(operands[1])
        for index, length in _constant_indices(defined, operation, operands):
            if not 0 <= index < length:
                yield line, f"index {index} is outside 0..{length - 1}"


def _constant_indices(defined, operation, operands):
    """Yield each constant index of one instruction, with the length of what it indexes."""

    def value(name):
        kind, details = defined.get(name, ("", ()))
        return int(details[1]) if kind == "Constant" else None

    def type_of(name):
        return defined[name][1][0]

    if operation == "AccessChain":
        indexed, indices = defined[type_of(operands[1])][1][1], map(value, operands[2:])
    elif operation == "VectorExtractDynamic":
        indexed, indices = type_of(operands[1]), [value(operands[2])]
    elif operation == "CompositeExtract":
        indexed, indices = type_of(operands[1]), map(int, operands[2:])
    else:
        return
    for index in indices:
        kind, details = defined[indexed]
        indexed = details[index if kind == "TypeStruct" else 0]
        if index is not None and kind in ("TypeVector", "TypeMatrix", "TypeArray"):
            yield index, value(details[1]) if kind == "TypeArray" else int(details[1])
