"""A file's cells as text, before anything is known about them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched, chain, starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

type Cells = pa.ChunkedArray
_BLOCK_CELLS = 1 << 20
_PADDING = " \t\r\n\x00\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass
class Grid:
    """Columns of text, with a row for each row of the file. An empty cell is ""."""

    columns: list[Cells]
    separator: str
    # The number of cells in each row that had too few or too many, by position.
    uneven: dict[int, int] = field(default_factory=dict)
    ends_mid_line: bool = False
    usual_width: int = 0
    # In a file that puts plain words in quotation marks, the cells that hold a quoted NA, by column.
    quoted_na: dict[int, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.columns[0])

    def rows(self, positions: Iterable[int]) -> list[list[str]]:
        taken = list(positions)
        if not taken:
            return []
        # Taking from a chunked array joins its chunks first, so cut out the stretch that is wanted.
        first = min(taken)
        offsets = pa.array(np.array(taken) - first)
        stretch = self._table.slice(first, max(taken) - first + 1).take(offsets)
        cells = concatenated(stretch.columns).to_pylist()
        return [cells[at :: len(taken)] for at in range(len(taken))]

    @cached_property
    def _table(self) -> pa.Table:
        return pa.table(self.columns, [""] * len(self.columns))

    def filled(self) -> np.ndarray:
        """The number of non-empty cells in each row, (n,)."""
        counts = np.zeros(len(self), dtype=np.int32)
        for block in filled_masks(self.columns):
            counts += block.sum(axis=0, dtype=np.int32)
        return counts


def concatenated(columns: Iterable[Cells]) -> Cells:
    """The columns end to end, without a copy, so that one call to Arrow serves them all."""
    return pa.chunked_array([chunk for cells in columns for chunk in cells.chunks], pa.string())


def filled_masks(columns: list[Cells]) -> Iterator[np.ndarray]:
    """Masks of the non-empty cells, each (k, n) for the next k columns, so that memory stays bounded."""
    n_rows = len(columns[0])
    for block in batched(columns, 1 + _BLOCK_CELLS // max(n_rows, 1), strict=False):
        yield pc.binary_length(concatenated(block)).to_numpy().reshape(len(block), n_rows) > 0


def in_parallel[Result](work: Callable[..., Result], *columns: Iterable[object]) -> list[Result]:
    """Like `map`. Arrow releases the interpreter's lock, so columns can be worked on side by side."""
    tasks = list(zip(*columns, strict=True))
    # Handing a task to a thread costs more than a short column does.
    batches = batched(tasks, 1 + len(tasks) // 64, strict=False)
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        return list(chain.from_iterable(pool.map(lambda batch: list(starmap(work, batch)), batches)))


def trimmed(cells: Cells) -> Cells:
    def trim(chunk: pa.StringArray) -> pa.StringArray:
        # As signed bytes, spaces, control codes and everything beyond ASCII are all below 33.
        has_no_padding = np.frombuffer(chunk.buffers()[2] or b"", np.int8).min(initial=33) > 32
        return chunk if has_no_padding else pc.utf8_trim(chunk, _PADDING)

    return pa.chunked_array([trim(chunk) for chunk in cells.chunks], pa.string())


def all_end_in_digits(chunk: pa.StringArray) -> bool:
    """Read from Arrow's buffers, as a quick proof that no cell is empty or a mark such as NA."""
    _, offsets, data = chunk.buffers()
    if not len(chunk) or chunk.null_count:
        return False
    ends = np.frombuffer(offsets, np.int32)[chunk.offset : chunk.offset + len(chunk) + 1]
    return bool(
        (ends[1:] > ends[:-1]).all() and (np.frombuffer(data, np.uint8).take(ends[1:] - 1) - ord("0") < 10).all()
    )


def matches(cells: Cells, pattern: str) -> np.ndarray:
    """A mask of the cells that match the whole pattern."""
    return to_mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def to_mask(mask: Cells) -> np.ndarray:
    """An Arrow boolean array as a NumPy mask, with False for null."""
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def with_nulls(cells: Cells, where: np.ndarray) -> Cells:
    return pc.if_else(pa.array(where), None, cells) if where.any() else cells


def sample_cells(cells: Cells, size: int = 200) -> Cells:
    """A sample of the non-null cells: `size` each from the start, the middle and the end."""
    present = cells.drop_null() if cells.null_count else cells
    if len(present) <= 3 * size:
        return present
    starts = (0, len(present) // 2, len(present) - size)
    return pa.chunked_array([present.slice(start, size).combine_chunks() for start in starts])
