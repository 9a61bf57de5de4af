//! One step of a tank. `game/motion.py` is the host's twin: change both together.
//!
//! Both compute in f64 and keep the state in f32, so that they agree bit for bit.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use serde::Deserialize;

/// x, y, angle, speed, level, z, and the skid in x and y: the layout of the player block.
pub type State = [f32; 8];

const WALL: u8 = 1;
const FLOOR: u8 = 2;
const RAMP: u8 = 4;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    forward_speed: f64,
    back_speed: f64,
    acceleration: f64,
    turn_speed: f64,
}

/// One kind of surface, as the game's settings describe it.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SurfaceKind {
    max_speed: f64,
    grip: f64,
    belt: f64,
    boost_dv: f64,
}

impl Default for SurfaceKind {
    fn default() -> Self {
        Self {
            max_speed: 1.0,
            grip: 1.0,
            belt: 0.0,
            boost_dv: 0.0,
        }
    }
}

/// A cell's surface, and the step in x and y along its direction.
type Ground = (SurfaceKind, [f64; 2]);

#[derive(Clone, Copy, Default)]
pub struct Controls {
    pub forward: bool,
    pub back: bool,
    pub left: bool,
    pub right: bool,
    pub aim: Option<[f32; 2]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MapData {
    map: Vec<Vec<i64>>,
    step: f64,
    scale: f64,
    #[serde(default)]
    physics_static: Vec<i64>,
    #[serde(default)]
    levels: BTreeMap<String, Level>,
    #[serde(default)]
    ramps: Vec<Ramp>,
    game: Option<MapGame>,
}

#[derive(Deserialize)]
struct MapGame {
    /// By level, and then by tile.
    #[serde(default)]
    surfaces: BTreeMap<String, BTreeMap<String, Surface>>,
}

#[derive(Deserialize)]
struct Surface {
    r#type: String,
    dir: Option<String>,
}

impl Surface {
    fn ground(&self, kinds: &BTreeMap<String, SurfaceKind>) -> Ground {
        let direction = match self.dir.as_deref() {
            Some("north") => [0.0, -1.0],
            Some("south") => [0.0, 1.0],
            Some("west") => [-1.0, 0.0],
            Some("east") => [1.0, 0.0],
            _ => [0.0, 0.0],
        };
        let kind = kinds.get(&self.r#type).copied().unwrap_or_default();
        (kind, direction)
    }
}

#[derive(Deserialize)]
struct Level {
    map: Vec<Vec<i64>>,
    floor: Vec<i64>,
    walls: Vec<i64>,
}

#[derive(Deserialize)]
struct Ramp {
    tile: i64,
    from: usize,
}

/// What each cell of each level is, as `flags[level][row][column]`.
pub struct Terrain {
    cell: f64,
    flags: Vec<Vec<Vec<u8>>>,
    /// As `grounds[row][column]`. Surfaces lie only on level 0.
    grounds: Vec<Vec<Ground>>,
}

impl Terrain {
    pub fn parse(
        json: &str,
        kinds: &BTreeMap<String, SurfaceKind>,
    ) -> Result<Self, serde_json::Error> {
        let data: MapData = serde_json::from_str(json)?;
        let surfaces = data.game.as_ref().and_then(|game| game.surfaces.get("0"));
        let ground_of = |tile: &i64| {
            let surface = surfaces.and_then(|by_tile| by_tile.get(&tile.to_string()));
            surface.map(|each| each.ground(kinds)).unwrap_or_default()
        };
        let rows = data.map.iter();
        let grounds = rows
            .map(|row| row.iter().map(ground_of).collect())
            .collect();
        let ground = Level {
            map: data.map,
            floor: Vec::new(),
            walls: data.physics_static,
        };
        let levels = std::iter::once(&ground).chain(data.levels.values());
        let flags = levels.enumerate().map(|(index, level)| {
            let of_tile = |tile: &i64| {
                let ramp = data
                    .ramps
                    .iter()
                    .any(|r| r.from == index && r.tile == *tile);
                (level.walls.contains(tile) as u8 * WALL)
                    | ((index == 0 || level.floor.contains(tile)) as u8 * FLOOR)
                    | (ramp as u8 * RAMP)
            };
            level
                .map
                .iter()
                .map(|row| row.iter().map(of_tile).collect())
                .collect()
        });
        Ok(Self {
            cell: data.step * data.scale,
            flags: flags.collect(),
            grounds,
        })
    }

    fn ground(&self, level: usize, x: f64, y: f64) -> Ground {
        let row = self.grounds.get((y / self.cell) as usize);
        let cell = row.and_then(|row| row.get((x / self.cell) as usize));
        cell.filter(|_| level == 0).copied().unwrap_or_default()
    }

    fn at(&self, level: usize, x: f64, y: f64) -> u8 {
        let Some(grid) = self.flags.get(level) else {
            return 0;
        };
        let row = grid.get((y / self.cell) as usize);
        row.and_then(|row| row.get((x / self.cell) as usize))
            .copied()
            .unwrap_or(WALL)
    }

    /// From a ramp, the deck that it leads to hides whatever stands below that deck.
    fn blocks(&self, level: usize, on_ramp: bool, x: f64, y: f64, radius: f64) -> bool {
        let corners = [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)];
        corners.iter().any(|(dx, dy)| {
            let (x, y) = (x + dx * radius, y + dy * radius);
            let deck = on_ramp && self.at(level + 1, x, y) & FLOOR != 0;
            self.at(level + deck as usize, x, y) & WALL != 0
        })
    }
}

fn wrap(angle: f64) -> f64 {
    match angle {
        a if a > PI => a - TAU,
        a if a < -PI => a + TAU,
        a => a,
    }
}

pub fn step(
    state: &mut State,
    keys: &Controls,
    model: &Model,
    terrain: &Terrain,
    radius: f64,
    dt: f64,
) {
    let [mut x, mut y, mut angle, mut speed] = [0, 1, 2, 3].map(|i| state[i] as f64);
    let mut level = state[4] as usize;
    let mut skid = [state[6] as f64, state[7] as f64];
    let (surface, direction) = terrain.ground(level, x, y);

    let most = model.turn_speed * dt;
    let turn = match keys.aim {
        Some([ax, ay]) => wrap((ay as f64 - y).atan2(ax as f64 - x) - angle).clamp(-most, most),
        None => (keys.right as i8 - keys.left as i8) as f64 * most,
    };
    let before = angle;
    angle = wrap(angle + turn);
    if surface.grip < 1.0 {
        // The hull turns, and the tank keeps going the old way.
        skid[0] += (before.cos() - angle.cos()) * speed * (1.0 - surface.grip);
        skid[1] += (before.sin() - angle.sin()) * speed * (1.0 - surface.grip);
    }

    let wanted = match (keys.forward, keys.back) {
        (true, false) => model.forward_speed,
        (false, true) => -model.back_speed,
        _ => 0.0,
    };
    let traction = model.acceleration * dt * surface.grip;
    speed += (wanted * surface.max_speed - speed).clamp(-traction, traction);
    for (skid, along) in skid.iter_mut().zip(direction) {
        *skid = match along * surface.boost_dv {
            0.0 => *skid - skid.clamp(-traction, traction),
            boost => boost,
        };
    }
    let belt = direction.map(|along| along * surface.belt);

    // Each axis moves by itself, so a tank slides along a wall. Walls are tested at the
    // position that will be stored, or rounding could leave a tank inside one.
    let on_ramp = terrain.at(level, x, y) & RAMP != 0;
    let next_x = (x + (angle.cos() * speed + skid[0] + belt[0]) * dt) as f32 as f64;
    if !terrain.blocks(level, on_ramp, next_x, y, radius) {
        x = next_x;
    }
    let next_y = (y + (angle.sin() * speed + skid[1] + belt[1]) * dt) as f32 as f64;
    if !terrain.blocks(level, on_ramp, x, next_y, radius) {
        y = next_y;
    }

    if on_ramp && terrain.at(level + 1, x, y) & FLOOR != 0 {
        level += 1;
    } else if level > 0 && terrain.at(level, x, y) & FLOOR == 0 {
        level -= 1;
    }
    let z = level as f64
        + if terrain.at(level, x, y) & RAMP != 0 {
            0.5
        } else {
            0.0
        };
    *state = [x, y, angle, speed, level as f64, z, skid[0], skid[1]].map(|value| value as f32);
}
