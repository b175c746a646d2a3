"""The one record of which copies of a storage are current."""

from collections.abc import Callable

# Who holds the current values. ZEROS means that they are all zero, so no transfer is needed.
CPU, GPU, ZEROS = 1, 2, 4


class Ledger:
    """Runs of bytes, and who holds each.

    Every view starts at byte 0, so each access covers a prefix. There is one run, unless
    `resize` has made views of different lengths.
    """

    __slots__ = ("_runs",)

    def __init__(self, nbytes: int) -> None:
        self._runs = [(nbytes, ZEROS)]  # Each run is its end and its holders.

    def spans(self, nbytes: int) -> list[tuple[int, int, int]]:
        """Return the start, end and holders of each run in the first `nbytes`."""
        spans, start = [], 0
        for end, holders in self._runs:
            if start < nbytes:
                spans.append((start, min(end, nbytes), holders))
            start = end
        return spans

    def holds(self, sides: int, nbytes: int) -> bool:
        """Say whether each of the first `nbytes` is current on at least one of `sides`."""
        for end, holders in self._runs:
            if not holders & sides:
                return nbytes == 0
            if end >= nbytes:
                break
        return True

    def claim(self, side: int, nbytes: int) -> None:
        """Record a write: only `side` now holds the first `nbytes`."""
        if nbytes == self._runs[-1][0]:
            self._runs = [(nbytes, side)]
        else:
            self._change(nbytes, lambda _: side)

    def add(self, side: int, nbytes: int) -> None:
        """Record a transfer: `side` now holds the first `nbytes` as well."""
        if nbytes == self._runs[0][0] == self._runs[-1][0]:
            self._runs = [(nbytes, self._runs[0][1] | side)]
        else:
            self._change(nbytes, lambda holders: holders | side)

    def forget(self, side: int) -> None:
        """Stop trusting `side` wherever there is another holder."""
        self._change(self._runs[-1][0], lambda holders: holders & ~side or holders)

    def _change(self, nbytes: int, change: Callable[[int], int]) -> None:
        if not nbytes:
            return
        changed = [(end, change(holders)) for _, end, holders in self.spans(nbytes)]
        runs: list[tuple[int, int]] = []
        for run in changed + [run for run in self._runs if run[0] > nbytes]:
            if runs and runs[-1][1] == run[1]:
                runs.pop()
            runs.append(run)
        self._runs = runs
