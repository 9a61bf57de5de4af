//! The practice game's `ClientCore`: the engine's own ABI around a small predictor.

mod motion;
mod prediction;

use serde::Deserialize;
use vimp_engine_core::client::game::ClientState;
use vimp_engine_core::config::EngineClientConfig;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
struct Config {
    engine: EngineClientConfig,
    game: prediction::Config,
}

#[wasm_bindgen]
pub struct ClientCore {
    state: ClientState<prediction::Predictor>,
}

#[wasm_bindgen]
impl ClientCore {
    #[wasm_bindgen(constructor)]
    pub fn new(config_json: &str) -> Result<ClientCore, JsError> {
        let config: Config = serde_json::from_str(config_json)?;
        Ok(Self {
            state: ClientState::new(config.engine, &config.game),
        })
    }

    pub fn set_model(&mut self, name: &str) {
        self.state.set_model(name);
    }
}

vimp_engine_core::export_client_core_abi!(ClientCore);
