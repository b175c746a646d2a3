"""Random sequences of operations, against a NumPy model of the values and of the transfers."""

import gc
from contextlib import ExitStack

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import texbridge as tb
from support.tensor_tools import gpu_values, shader_add, transfers
from texbridge.gl.context import current_device

picks, numbers = st.integers(0, 99), st.integers(1, 99)


class Model:
    """One storage: its values, and for each element whether each side is up to date."""

    def __init__(self, values):
        self.values = np.array(values, np.float32)
        self.known = {side: np.zeros(len(values), bool) for side in ("cpu", "gpu")}
        self.has_buffer = False

    def need(self, side, count):
        """Return the most elements that may cross for `side` to be up to date."""
        missing = int((~self.known[side][:count]).sum())
        self.known[side][:count] = True
        self.has_buffer |= side == "gpu"
        return missing

    def write(self, side, count, values):
        self.values[:count] = values
        for each, known in self.known.items():
            known[:count] = each == side
        self.has_buffer |= side == "gpu"


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.tensors, self.arrays, self.pending = [], [], []
        self.stack = ExitStack()
        self.stack.enter_context(tb.Allocator(budget=1024))
        self.calls = self.stack.enter_context(transfers())
        self.allowed = 0

    def teardown(self):
        try:
            for tensor, model in self.tensors:
                expected = model.values[: tensor.size].tolist()
                assert tensor.numpy().ravel().tolist() == expected
                assert gpu_values(tensor).ravel().tolist() == expected
            for pending, expected in self.pending:
                assert pending.result().ravel().tolist() == expected
        finally:
            self.stack.close()

    def pick(self, which):
        tensor, model = self.tensors[which % len(self.tensors)]
        return tensor, model, tensor.size

    @initialize(size=st.integers(1, 9), blank=st.booleans())
    def start(self, size, blank):
        self.create(size, blank)

    def create(self, size, blank):
        model = Model(np.zeros(size))
        if blank:
            self.tensors.append((tb.Tensor.empty(size), model))
            for known in model.known.values():
                known[:] = True  # zeros need not cross
        else:
            model.write("cpu", size, np.arange(size))
            self.tensors.append((tb.Tensor(model.values), model))

    @rule(which=picks)
    def view(self, which):
        tensor, model, _ = self.pick(which)
        self.tensors.append((tensor.reshape((1, -1)), model))

    @rule(which=picks, size=picks)
    def resize(self, which, size):
        tensor, model, _ = self.pick(which)
        tensor.resize(size % len(model.values) + 1)

    @rule(which=picks, index=picks, value=numbers, in_block=st.booleans())
    def cpu_write(self, which, index, value, in_block):
        tensor, model, size = self.pick(which)
        self.allowed += model.need("cpu", size)
        model.values[index % size] = value
        model.write("cpu", size, model.values[:size])
        if in_block:
            with tensor.edit() as array:
                array.flat[index % size] = value
            self.arrays.append((array, model.values[:size].tolist()))
        else:
            tensor.flat[index % size] = value

    @rule(which=picks, value=numbers, by_fill=st.booleans())
    def overwrite(self, which, value, by_fill):
        tensor, model, size = self.pick(which)
        if by_fill:
            tensor.fill(value)
        else:
            tensor.upload(np.full(size, value))
            self.allowed += size * model.has_buffer
        model.write("gpu" if model.has_buffer else "cpu", size, value)

    @rule(which=picks, value=numbers)
    def shader_write(self, which, value):
        tensor, model, size = self.pick(which)
        self.allowed += model.need("gpu", size)
        model.write("gpu", size, model.values[:size] + value)
        shader_add(tensor, value)

    @rule(which=picks, value=numbers)
    def conversion(self, which, value):
        tensor, model, size = self.pick(which)
        model.write("gpu", size, value)
        with tensor._writing_on(current_device(), True) as buffer:
            buffer.fill(np.float32(value).tobytes(), tensor.nbytes)

    @rule(which=picks, keep=st.booleans())
    def cpu_read(self, which, keep):
        tensor, model, size = self.pick(which)
        self.allowed += model.need("cpu", size)
        assert tensor.flat[size - 1] == model.values[size - 1]
        assert tensor.numpy().ravel().tolist() == model.values[:size].tolist()
        if keep:
            self.arrays.append((tensor[...], model.values[:size].tolist()))

    @rule(which=picks)
    def download(self, which):
        tensor, model, size = self.pick(which)
        self.allowed += int((~model.known["cpu"][:size]).sum())
        self.arrays.append((tensor.download(), model.values[:size].tolist()))

    @rule(which=picks)
    def gpu_read(self, which):
        tensor, model, size = self.pick(which)
        self.allowed += model.need("gpu", size)
        assert gpu_values(tensor).ravel().tolist() == model.values[:size].tolist()

    @rule(which=picks)
    def request_readback(self, which):
        tensor, model, size = self.pick(which)
        if not model.known["cpu"][:size].all():
            self.allowed += model.need("gpu", size)
        self.pending.append((tensor.readback(), model.values[:size].tolist()))

    @precondition(lambda self: self.pending)
    @rule(which=picks)
    def finish_readback(self, which):
        pending, expected = self.pending.pop(which % len(self.pending))
        self.arrays.append((pending.result(), expected))

    @rule(which=picks)
    def flush(self, which):
        tensor, model, _ = self.pick(which)
        self.allowed += model.need("gpu", len(model.values))
        model.known["cpu"][:] = False
        tensor.flush_cache()

    @rule(which=picks)
    def detach(self, which):
        tensor, model, _ = self.pick(which)
        self.allowed += model.need("cpu", len(model.values))
        model.known["gpu"][:] = model.has_buffer = False
        tensor.detach()

    @rule(which=picks, how=st.sampled_from(["release", "drop", "cycle"]), size=st.integers(1, 9))
    def discard(self, which, how, size):
        tensor, _ = self.tensors.pop(which % len(self.tensors))
        if how == "release":
            tensor.release()
        elif how == "cycle":
            tensor.itself = tensor
        del tensor
        gc.collect(1)
        if len(self.tensors) < 2:
            self.create(size, blank=size % 2)

    @precondition(lambda self: self.arrays)
    @rule()
    def drop_arrays(self):
        self.arrays.clear()

    @invariant()
    def arrays_keep_their_values(self):
        for array, expected in self.arrays:
            assert array.ravel().tolist() == expected

    @invariant()
    def no_transfer_is_needless(self):
        assert sum(call[2] for call in self.calls) <= 4 * self.allowed
        self.calls.clear()
        self.allowed = 0


TestAgainstModel = Machine.TestCase
TestAgainstModel.settings = settings(max_examples=60, stateful_step_count=50)
