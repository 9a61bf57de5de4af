"""A map's colours: from the server's image, through a capture, to the ground."""

import io
import itertools
import json

import pytest
from PIL import Image

from tests.tui.render.sample_scenes import BRICK, GRASS, MAPS, SHEET, png, scene_on, terrain_of
from vimp_tui.capture import CaptureReader, Recorder
from vimp_tui.capture.flight_recorder import FlightRecorder
from vimp_tui.lobby import client
from vimp_tui.local.server import LocalServer
from vimp_tui.protocol.maps import MAX_SHEET_BYTES
from vimp_tui.tui.render import ground_colors
from vimp_tui.tui.render.painter import Painter
from vimp_tui.tui.render.palette import ColorRole, color_of, hue, palette_for
from vimp_tui.tui.render.tile_sheet import tile_colors
from vimp_tui.world.loaded_game import Game

GARDEN = png(GRASS, BRICK)


def rgb(color):
    return color_of(int(color)).get_truecolor()


def luma(color):
    return ground_colors.LUMA @ rgb(color)


def test_a_tile_has_the_mean_colour_of_what_is_not_transparent_in_it():
    image = png((200, 0, 0, 255), (0, 0, 100, 255), (9, 255, 9, 0), mode="RGBA")

    def colors(*frames):
        return tile_colors(terrain_of("yard", image, spriteSheet=SHEET | {"frames": frames}))

    assert colors([0, 0, 16, 8], [8, 0, 16, 8]) == {0: (100, 0, 50), 1: (0, 0, 100)}
    assert colors([16, 0, 8, 8]) == colors([20, 0, 8, 8], [0, 0, 0, 8]) == colors() == {}


def too_many_pixels():
    Image.new("1", (2049, 2048), 1).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"<html>",
        lambda: GARDEN[:60],
        lambda: png(GRASS, BRICK, format="GIF"),
        lambda: GARDEN + bytes(MAX_SHEET_BYTES),
        too_many_pixels,
    ],
)
def test_an_image_that_is_bad_or_too_large_leaves_the_plain_colours(make):
    assert tile_colors(terrain_of("yard", make())) == {}


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize("true_color", [False, True])
def test_grass_is_green_and_brick_is_red(light, true_color):
    painter = Painter(palette_for(256, light, (), true_color), "sextants")
    camera = painter.camera_at((224, 80), 2, 60, 20)
    cells = painter.paint(scene_on("yard", image=GARDEN), camera)
    floor, wall = (rgb(cells.bg[camera.cell(*at)[::-1]]) for at in ((224, 100), (224, 64)))
    assert floor.green > max(floor.red, floor.blue) and wall.red > wall.blue


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize("true_color", [False, True])
def test_on_tiles_of_any_colour_walls_stand_out_and_actors_do_too(light, true_color):
    palette, sign = palette_for(256, light, (), true_color), -1 if light else 1
    tiles = list(itertools.product((0, 128, 255), repeat=3))
    floors, walls = (
        [sign * luma(ground_colors.ground_color(tile, band, palette)) for tile in tiles]
        for band in (ground_colors.FLOOR, ground_colors.WALL)
    )
    actors = [sign * luma(palette[role]) for role in (ColorRole.OWN, hue(1), hue(2))]
    assert min(walls) > max(floors) and min(actors) > max(floors) + 40


class Files:
    """A game that has only files, and notes which images are asked for."""

    def __init__(self, images):
        self.id, self.images, self.asked = "garden", images, []
        self.manifest = {
            "id": "garden",
            "assetsBase": "/games/garden/1.0/",
            "entries": {"wasm": "core.wasm"},
            "maps": {"list": [str(index) for index in range(len(images))]},
        }

    def served(self, path):
        if path.startswith("/games/garden/maps/"):
            name = list(self.images)[int(path.rpartition("/")[2])]
            return json.dumps(MAPS["yard"] | {"spriteSheet": SHEET | {"img": name}}).encode()
        self.asked.append(path)
        return self.images[path.removeprefix("/games/garden/1.0/img/")]


async def record(kind, images, folder):
    files = Files(images)
    game = Game(files.manifest, b"")
    recorder = await kind.of(LocalServer(files), client.Room("a", "garden"), game, folder)
    return files.asked, game, recorder


async def test_a_recorder_fetches_the_sheets_and_its_capture_holds_them(tmp_path):
    images = {"gone.png": None, "big.png": bytes(MAX_SHEET_BYTES + 1), "city/my tiles.png": GARDEN}
    asked, game, recorder = await record(Recorder, images | {"../../x": GARDEN}, tmp_path)
    async with recorder:
        pass
    assert asked == [f"/games/garden/1.0/img/{name}" for name in images]
    stored = CaptureReader(recorder.paths[0]).game
    assert stored.tile_sheets == game.tile_sheets == {"city/my tiles.png": GARDEN}


async def test_all_the_sheets_together_have_a_limit(tmp_path):
    image = bytes(MAX_SHEET_BYTES)
    asked, game, _ = await record(Recorder, {f"{n}.png": image for n in range(20)}, tmp_path)
    assert (len(asked), len(game.tile_sheets)) == (client.MAX_SHEETS, 2)


async def test_a_swarm_that_keeps_only_its_failures_fetches_no_sheet(tmp_path):
    asked, game, _ = await record(FlightRecorder, {"tiles.png": GARDEN}, tmp_path)
    assert not asked and not game.tile_sheets
