"""Says in words what the picture's marks mean."""

from vimp_tui.tui.render.painter import Painter
from vimp_tui.world.terrain import Terrain

MAX_SURFACES = 8


def legend(painter: Painter, terrain: Terrain | None) -> str:
    """It fits a line of 76 cells, unless the map has surfaces or barrels."""
    if painter.ascii:
        usual = "@ you  O friend  X enemy  % wreck  # wall  [=] crate  ! danger  + * $ pickup"
    else:
        color = "black" if painter.palette.light else "white"
        usual = f"Yours is the {color} one. Names at the edge are enemies out of view."
    if terrain is None:
        return usual
    belt, plate = ("->", ">>") if painter.ascii else ("→", "▸")
    marks = {}
    for surface in terrain.surfaces[:MAX_SURFACES]:
        kind = terrain.profile.surfaces.get(surface.name)
        arrow = plate if surface.boost else belt
        marks[surface.name] = arrow if any(surface.direction) else (kind and kind.glyph) or '"'
    items = [f"{mark} {name}" for name, mark in marks.items()]
    items += ["(!) explodes"] if terrain.blast_radii else []
    return "  ".join([usual, *items])
