"""Reads drawn cells back as text."""

from vimp_tui.tui.render.cells import decode


def text_of(cells):
    return "\n".join(decode(row) for row in cells.char)
