//! Layers by name. A save holds the names too, since another server may have numbered them otherwise.

use super::Server;
use crate::Error;
use crate::limits::MAX_LAYERS;
use crate::save::SavedRoom;

const MAX_NAME: usize = 64;

/// The name of each layer that has one, from the lowest bit on.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LayerNames(pub Vec<String>);

impl Default for LayerNames {
    fn default() -> Self {
        Self(vec!["default".into()])
    }
}

impl LayerNames {
    /// The bit of a layer, which gets the next one if it is new.
    pub fn bit(&mut self, name: &str) -> Result<u32, Error> {
        let index = self.0.iter().position(|it| it == name).unwrap_or(self.0.len());
        if name.len() > MAX_NAME {
            return Err(Error::Limit(format!("a layer's name has at most {MAX_NAME} bytes")));
        } else if index == MAX_LAYERS {
            return Err(Error::Limit(format!(
                "a server has at most {MAX_LAYERS} layers, so `{name}` is one too many"
            )));
        } else if index == self.0.len() {
            self.0.push(name.into());
        }
        Ok(1 << index)
    }

    /// Moves a save's named layers to the bits that they have here. Bits without a name stay.
    pub fn adopt(&mut self, room: &mut SavedRoom) -> Result<(), Error> {
        let bits = room.layers.iter().map(|name| self.bit(name)).collect::<Result<Vec<_>, _>>()?;
        let of_entities =
            room.entities.iter_mut().filter_map(|it| it.visibility.as_mut()?.layers.as_mut());
        for layers in room.members.iter_mut().filter_map(|it| it.layers.as_mut()).chain(of_entities)
        {
            let own = (0..MAX_LAYERS).filter(|&index| *layers >> index & 1 == 1);
            *layers =
                own.fold(0, |moved, index| moved | bits.get(index).copied().unwrap_or(1 << index));
        }
        Ok(())
    }
}

#[allow(missing_docs)]
impl Server {
    pub fn layer(&mut self, name: &str) -> Result<u32, Error> {
        let mut names = self.layer_names();
        let bit = names.bit(name)?;
        self.set_layer_names(&names);
        Ok(bit)
    }
}

impl Server {
    pub(super) fn layer_names(&self) -> LayerNames {
        self.rooms.config.visibility.layer_names.clone()
    }

    pub(super) fn set_layer_names(&mut self, names: &LayerNames) {
        if *names != self.rooms.config.visibility.layer_names {
            self.rooms.change_visibility(|rules| rules.layer_names.clone_from(names));
        }
    }
}
