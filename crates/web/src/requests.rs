//! What JavaScript can ask, apart from what it asks of one client.

use panzer_core::{Error, Sweep};
use panzer_schema::{Schema, closest};
use serde::Deserialize;
use serde_json::{Value, json};
use slab::Slab;

use crate::calls::{Call, Settings};
use crate::player::Player;
use crate::{Outcome, door, layout, warnings};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// With its header as the bytes.
    Schema {
        name: String,
    },
    Tanks,
    /// The struct's defaults are the answer's bytes.
    Layout {
        schema: usize,
        kind: String,
    },
    Closest {
        word: String,
        names: Vec<String>,
    },
    /// With what a relay has told as the bytes.
    Door {
        invite: String,
        date: f64,
    },
    HitsSphere(Path, [f64; 3], f64),
    HitsBox(Path, [f64; 3], [f64; 3], [f64; 4]),
    Connect {
        schema: usize,
        settings: Settings,
        invite: String,
    },
    Client(usize, Call),
    Free(usize),
}

#[derive(Deserialize)]
pub struct Path {
    from: [f64; 3],
    to: [f64; 3],
    radius: f64,
}

/// All that a page has made, each by its handle.
#[derive(Default)]
pub struct World {
    schemas: Slab<Schema>,
    players: Slab<Player>,
}

impl World {
    pub fn answer(&mut self, request: Request, given: &[u8], bytes: &mut Vec<u8>) -> Outcome {
        let sweep = |Path { from, to, radius }| Sweep::sphere(from, to, radius);
        Ok(match request {
            Request::Schema { name } => self.add(Schema::from_bytes(&name, given)?),
            Request::Tanks => self.add(Schema::tanks()),
            Request::Layout { schema, kind } => {
                let schema = &self.schemas[schema];
                let def =
                    &schema.model().structs[schema.struct_index(&kind).map_err(Error::from)?];
                bytes.extend(&def.defaults);
                layout::of_struct(def)
            }
            Request::Closest { word, names } => {
                json!(closest(&word, names.iter().map(String::as_str)))
            }
            Request::Door { invite, date } => door::open(&invite, date as i64, given)?,
            Request::HitsSphere(path, centre, radius) => {
                json!(sweep(path).hits_sphere(centre, radius))
            }
            Request::HitsBox(path, centre, half_size, turn) => {
                json!(sweep(path).hits_box(centre, half_size, turn))
            }
            Request::Connect { schema, settings, invite } => {
                let player = Player::new(self.schemas[schema].clone(), settings, &invite)?;
                json!(self.players.insert(player))
            }
            Request::Client(handle, call) => self.players[handle].answer(call, given, bytes)?,
            Request::Free(handle) => json!(self.players.try_remove(handle).is_some()),
        })
    }

    fn add(&mut self, schema: Schema) -> Value {
        schema.warnings().for_each(|warning| warnings::add(warning.into()));
        layout::of_schema(self.schemas.insert(schema.clone()), schema.model())
    }
}
