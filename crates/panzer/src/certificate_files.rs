//! An authority's certificate and its key, which are read again from time to time for a renewal.

use std::path::PathBuf;
use std::time::Duration;

use panzer_transport::Identity;

use crate::{Error, key_file};

const CHECK_PERIOD: Duration = Duration::from_secs(5);

pub(crate) struct CertificateFiles {
    chain: PathBuf,
    key: PathBuf,
    /// The name that the certificate must be for.
    name: String,
    check_at: Duration,
    /// What the log last said was wrong with them.
    problem: Option<String>,
}

impl CertificateFiles {
    pub fn new(chain: PathBuf, key: PathBuf, name: &str) -> Self {
        Self { chain, key, name: name.into(), check_at: CHECK_PERIOD, problem: None }
    }

    pub fn open(&self) -> Result<Identity, Error> {
        let chain = key_file::read(&self.chain, "certificate")?;
        let key = key_file::read(&self.key, "certificate's key")?;
        Identity::certified(&chain, &key, &self.name).map_err(|fault| {
            let (chain, key) = (self.chain.display(), self.key.display());
            Error::Invalid(format!(
                "cannot use the certificate {chain} with the key {key}: {fault}"
            ))
        })
    }

    /// What the files hold, if it is time to look, and that is usable and not the `present` identity.
    pub fn renewal(&mut self, present: &Identity, now: Duration) -> Option<Identity> {
        if now < self.check_at {
            return None;
        }
        self.check_at = now + CHECK_PERIOD;
        let opened = self.open();
        let problem = opened.as_ref().err().map(Error::to_string);
        if problem.is_some() && problem != self.problem {
            tracing::warn!(problem, "the server goes on with the certificate that it has");
        }
        self.problem = problem;
        let renewed = opened.ok().filter(|identity| !identity.has_chain_of(present))?;
        tracing::info!("the certificate has been renewed");
        Some(renewed)
    }
}
