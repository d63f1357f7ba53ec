"""Moving numbers between a tape, [channel, node, row], and a matrix, [channel, row, column]."""

from stratakan.arrays import Array
from stratakan.kernels.compiler import helper, inline
from stratakan.kernels.lanes import add_to, item, lane_count, load, splat, store
from stratakan.kernels.shuffles import gather_four, store_four


@inline
def clear(array: Array) -> None:
    for at in range(0, array.size, lane_count(array)):
        store(array, (0, 0, at), splat(array, 0))


@helper
def transpose(
    places: Array, tape: Array, nodes: Array, matrix: Array, chosen: Array, to_tape: bool
) -> None:
    """Add matrix[channel, chosen[row], i] to tape[channel, nodes[i], row], or copy it back.

    `places` is working memory. Blocks go four columns at a time, and what is left singly.
    """
    lanes = lane_count(tape)
    rows, columns = len(chosen) // lanes * lanes, len(nodes) // 4 * 4
    for row in range(len(chosen)):
        store(places, row, item(chosen, row) * matrix.shape[2])
    for channel in range(len(matrix)):
        lines = tape[channel]
        for row in range(0, rows, lanes):
            for i in range(0, columns, 4):
                a, b = item(nodes, i), item(nodes, i + 1)
                c, d = item(nodes, i + 2), item(nodes, i + 3)
                if to_tape:
                    four = gather_four(matrix, (channel, 0, i), places, row)
                    for k in range(4):
                        add_to(lines, ((a, b, c, d)[k], row), four[k])
                else:
                    p, q = load(lines, (a, row)), load(lines, (b, row))
                    r, s = load(lines, (c, row)), load(lines, (d, row))
                    store_four(matrix, (channel, 0, i), places, row, (p, q, r, s))
        for i in range(len(nodes)):
            line = lines[item(nodes, i)]
            for row in range(rows if i < columns else 0, len(chosen)):
                at = (channel, 0, item(places, row) + i)
                if to_tape:
                    add_to(line, row, item(matrix, at))
                else:
                    store(matrix, at, item(line, row))
