//! One step of a tank. `game/motion.py` is the host's twin: change both together.
//!
//! Both compute in f64 and keep the state in f32, so that they agree bit for bit.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use serde::Deserialize;

/// x, y, angle, speed, level, z and two spare slots: the layout of the player block.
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
}

impl Terrain {
    pub fn parse(json: &str) -> Result<Self, serde_json::Error> {
        let data: MapData = serde_json::from_str(json)?;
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
        })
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

    let most = model.turn_speed * dt;
    let turn = match keys.aim {
        Some([ax, ay]) => wrap((ay as f64 - y).atan2(ax as f64 - x) - angle).clamp(-most, most),
        None => (keys.right as i8 - keys.left as i8) as f64 * most,
    };
    angle = wrap(angle + turn);

    let wanted = match (keys.forward, keys.back) {
        (true, false) => model.forward_speed,
        (false, true) => -model.back_speed,
        _ => 0.0,
    };
    let most = model.acceleration * dt;
    speed += (wanted - speed).clamp(-most, most);

    // Each axis moves by itself, so a tank slides along a wall. Walls are tested at the
    // position that will be stored, or rounding could leave a tank inside one.
    let on_ramp = terrain.at(level, x, y) & RAMP != 0;
    let next_x = (x + angle.cos() * speed * dt) as f32 as f64;
    if !terrain.blocks(level, on_ramp, next_x, y, radius) {
        x = next_x;
    }
    let next_y = (y + angle.sin() * speed * dt) as f32 as f64;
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
    *state = [x, y, angle, speed, level as f64, z, 0.0, 0.0].map(|value| value as f32);
}
