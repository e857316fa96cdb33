//! All that a page has made, and the calls that are not on one client.

use panzer_core::bindings::describe_layout;
use panzer_core::client::Client;
use panzer_core::recording::Recording;
use panzer_core::{Error, Sweep};
use panzer_schema::{Schema, closest};
use slab::Slab;

use crate::client::WebClient;
use crate::values::{Arguments, Results};
use crate::{address, warnings};

/// JavaScript names each by its index.
#[derive(Default)]
pub struct Page {
    schemas: Slab<Schema>,
    clients: Slab<WebClient>,
}

impl Page {
    pub fn call(&mut self, given: &mut Arguments, out: &mut Results) -> Result<(), Error> {
        match given.text("the call")? {
            "schema" => {
                let name = given.text("a schema's name")?;
                self.add(Schema::from_bytes(name, given.bytes().unwrap_or_default())?, out);
            }
            "tanks" => self.add(Schema::tanks(), out),
            "defaults" => out.bytes(
                self.schemas[given.handle()?].record(given.text("a struct's name")?)?.bytes(),
            ),
            "closest" => {
                out.text(closest(given.text("the word")?, given.text("the names")?.split(' ')))
            }
            "resolve" => {
                let (invite, date) = (given.text("the invite")?, given.number("the date")?);
                address::resolve(invite, date as i64, given.bytes(), out)?;
            }
            "hitsSphere" => {
                let (sweep, centre) = (read_sweep(given)?, given.numbers("the centre")?);
                out.number(sweep.hits_sphere(centre, given.number("the radius")?));
            }
            "hitsBox" => {
                let (sweep, centre) = (read_sweep(given)?, given.numbers("the centre")?);
                let half_size = given.numbers("the half size")?;
                out.number(sweep.hits_box(centre, half_size, given.numbers("the rotation")?));
            }
            "connect" => {
                let client = WebClient::new(self.schemas[given.handle()?].clone(), given)?;
                out.number(self.clients.insert(client) as f64);
            }
            "openReplay" => {
                let schema = self.schemas[given.handle()?].clone();
                let recording = Recording::open(given.bytes().unwrap_or_default().into())?;
                let core = Client::replaying(recording, schema, Default::default())?;
                out.number(self.clients.insert(WebClient::around(core, None)) as f64);
            }
            "replay" => {
                let core = self.clients[given.handle()?].core.replay()?;
                out.number(self.clients.insert(WebClient::around(core, None)) as f64);
            }
            "free" => _ = self.clients.try_remove(given.handle()?),
            name => self.clients[given.handle()?].call(name, given, out)?,
        }
        Ok(())
    }

    fn add(&mut self, schema: Schema, out: &mut Results) {
        for warning in schema.warnings() {
            warnings::add(warning.into());
        }
        out.text(&*describe_layout(schema.model()));
        out.number(self.schemas.insert(schema) as f64);
    }
}

fn read_sweep(given: &mut Arguments) -> Result<Sweep, Error> {
    Ok(Sweep::sphere(
        given.numbers("the start")?,
        given.numbers("the end")?,
        given.number("the radius")?,
    ))
}
