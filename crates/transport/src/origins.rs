//! The pages from which browsers may join.

use std::sync::Arc;

use panzer_core::Error;
use url::Url;

/// The most bytes of a browser's request, and of the list of origins.
pub(crate) const LONGEST: usize = 4096;

/// The pages whose players a server takes. With none, it takes any.
#[derive(Debug, Clone, Default)]
pub struct Origins(Arc<[String]>);

impl Origins {
    /// Reads addresses of pages, with commas or spaces between them.
    pub fn read(list: &str) -> Result<Self, Error> {
        if list.len() > LONGEST {
            return Err(Error::Invalid(format!(
                "the allowed origins have at most {LONGEST} bytes"
            )));
        }
        let origin = |given: &str| {
            let url = Url::parse(given).ok().filter(|url| matches!(url.scheme(), "https" | "http"));
            let url = url.filter(|url| !url.authority().contains('*'));
            url.map(|url| url.origin().ascii_serialization()).ok_or_else(|| {
                Error::Invalid(format!(
                    "an allowed origin is like https://game.example.com, not {given:?}"
                ))
            })
        };
        let given = list.split(|it: char| it == ',' || it.is_whitespace());
        given.filter(|it| !it.is_empty()).map(origin).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn allow(&self, origin: &[u8]) -> bool {
        self.0.is_empty() || self.0.iter().any(|allowed| allowed.as_bytes() == origin)
    }
}
