//! Predicts the own tank: take the host's state, then replay the inputs that are newer.

use std::collections::{BTreeMap, VecDeque};

use serde::Deserialize;
use serde_json::{Map, Value};
use vimp_engine_core::client::game::{GameClientDef, RenderOverlay};
use vimp_engine_core::client::interpolator::{FrameData, InterpolatedGame};
use vimp_engine_core::client::unpack::{BlockData, DecodedSnapshot};
use vimp_engine_core::config::{EngineClientConfig, FieldValue};

use crate::motion::{self, Controls, Model, State, SurfaceKind, Terrain};

const TANK_KEY: &str = "m1";
const HISTORY_MS: f64 = 2000.0;
const LONGEST_SAMPLE_MS: f64 = 100.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    models: BTreeMap<String, Model>,
    /// From `coreParams`.
    hull_radius: f64,
    surfaces: Surfaces,
}

#[derive(Deserialize)]
struct Surfaces {
    types: BTreeMap<String, SurfaceKind>,
}

pub struct Predictor {
    step_ms: f64,
    radius: f64,
    key_id: u8,
    models: BTreeMap<String, Model>,
    model: Option<Model>,
    surfaces: BTreeMap<String, SurfaceKind>,
    terrain: Option<Terrain>,
    active: bool,
    state: Option<State>,
    /// The local time that `state` has reached.
    reached: f64,
    /// The controls after each input, with its local time.
    history: VecDeque<(f64, Controls)>,
    replayed: Option<(f64, f64, usize)>,
    /// Team and health by id: the part of a row that is not predicted.
    badges: BTreeMap<u32, [f32; 2]>,
}

impl Predictor {
    fn controls_at(&self, time: f64) -> Controls {
        let entry = self.history.iter().rev().find(|(at, _)| *at <= time);
        entry.map(|(_, controls)| *controls).unwrap_or_default()
    }

    fn remember(&mut self, now: f64, change: impl FnOnce(&mut Controls)) {
        let mut controls = self.controls_at(f64::INFINITY);
        change(&mut controls);
        self.history.push_back((now, controls));
        while self
            .history
            .get(1)
            .is_some_and(|(at, _)| *at < now - HISTORY_MS)
        {
            self.history.pop_front();
        }
    }

    fn run_until(&mut self, now: f64, longest_ms: f64) {
        let (Some(mut state), Some(model), Some(terrain)) =
            (self.state, &self.model, &self.terrain)
        else {
            return;
        };
        // Counted, not compared: at an absurd clock, adding a step no longer changes the time.
        let behind = (now - self.reached).min(longest_ms);
        self.reached = now - behind;
        for _ in 0..(behind / self.step_ms) as u32 {
            self.reached += self.step_ms;
            let controls = self.controls_at(self.reached);
            motion::step(
                &mut state,
                &controls,
                model,
                terrain,
                self.radius,
                self.step_ms / 1000.0,
            );
        }
        self.state = Some(state);
    }
}

impl GameClientDef for Predictor {
    type Config = Config;

    fn new(config: &Config, engine: &EngineClientConfig) -> Self {
        Self {
            step_ms: engine.time_step_ms,
            radius: config.hull_radius,
            key_id: engine.snapshot.keys.get(TANK_KEY).map_or(0, |key| key.id),
            models: config.models.clone(),
            model: config.models.values().next().copied(),
            surfaces: config.surfaces.types.clone(),
            terrain: None,
            active: false,
            state: None,
            reached: 0.0,
            history: VecDeque::new(),
            replayed: None,
            badges: BTreeMap::new(),
        }
    }

    fn begin_reconcile(&mut self, snapshot: &DecodedSnapshot) {
        let Some(BlockData::Indexed8(rows)) = snapshot.block_by_key(TANK_KEY) else {
            return;
        };
        for (id, row) in rows {
            if let Some([.., FieldValue::U8(team), FieldValue::U8(health)]) = row.as_deref() {
                self.badges
                    .insert(*id as u32, [*team as f32, *health as f32]);
            }
        }
    }

    fn on_server_state(&mut self, state: State, _: bool, server_time: f64, offset: f64, now: f64) {
        if !self.active {
            return;
        }
        let since = server_time - offset;
        self.state = Some(state);
        self.reached = since;
        self.run_until(now, HISTORY_MS);
        let inputs = self.history.iter().filter(|(at, _)| *at > since).count();
        self.replayed = Some((since, now, inputs));
    }

    fn update(&mut self, now: f64) {
        self.run_until(now, LONGEST_SAMPLE_MS);
    }

    fn render_overlay(&self, my_id: Option<u32>) -> Option<RenderOverlay> {
        let [x, y, angle, speed, level, z, skid_x, skid_y] = self.state?;
        let [team, health] = *self.badges.get(&my_id?)?;
        let (vx, vy) = (angle.cos() * speed + skid_x, angle.sin() * speed + skid_y);
        let (key, id) = (self.key_id as f32, my_id? as f32);
        let tail = vec![key, id, x, y, angle, vx, vy, z, level, team, health];
        Some(RenderOverlay {
            camera: [x, y],
            tail,
        })
    }

    fn predicted_state(&self) -> Option<State> {
        self.state
    }

    fn replayed_inputs(&self) -> Option<(f64, f64, usize)> {
        self.replayed
    }

    fn apply_input(&mut self, action: &str, name: &str, now: f64) {
        let down = action == "down";
        self.remember(now, |controls| {
            match name {
                "forward" => controls.forward = down,
                "back" => controls.back = down,
                "left" => controls.left = down,
                "right" => controls.right = down,
                _ => {}
            }
            if down && matches!(name, "left" | "right") {
                controls.aim = None;
            }
        });
    }

    fn apply_aim(&mut self, x: f32, y: f32, flags: u32, now: f64) {
        self.remember(now, |controls| {
            controls.aim = (flags & 1 != 0).then_some([x, y])
        });
    }

    fn set_model(&mut self, name: &str) {
        self.model = self.models.get(name).copied();
    }

    /// The host sends a keyset with each new tank, and a new tank holds no keys.
    fn set_active(&mut self, active: bool) {
        self.active = active;
        self.reset();
    }

    fn set_map(&mut self, json: &str) -> Result<(), String> {
        let terrain = Terrain::parse(json, &self.surfaces);
        self.terrain = Some(terrain.map_err(|error| error.to_string())?);
        self.state = None;
        Ok(())
    }

    fn reset(&mut self) {
        self.state = None;
        self.replayed = None;
        self.history.clear();
    }

    // This game predicts neither shots nor other bodies.
    fn track_frame(&mut self, _: Option<u32>, _: &FrameData) {}
    fn filter_frame_game(&mut self, _: &mut Map<String, Value>, _: Option<u32>, _: f64) {}
    fn update_world(&mut self, _: &DecodedSnapshot) {}
    fn update_world_interpolated(&mut self, _: &InterpolatedGame) {}
    fn sync_panel(&mut self, _: &[String]) {}
    fn cycle_item(&mut self, _: bool) {}
    fn try_action(&mut self, _: Option<u32>, _: f64) -> Option<String> {
        None
    }
}
