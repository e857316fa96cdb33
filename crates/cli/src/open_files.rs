//! The limit on open files, of which each client's socket takes one.

use crate::outcome::Failure;

/// Open files beside the clients' sockets: standard streams, the server and its monitor.
const SPARE_FILES: u64 = 96;

/// Raises the soft limit on open files, so that each of `clients` can have a socket.
pub fn allow_sockets(clients: usize) -> Result<(), Failure> {
    let needed = clients as u64 + SPARE_FILES;
    let allowed = rlimit::increase_nofile_limit(needed)?;
    if allowed >= needed {
        return Ok(());
    }
    Err(Failure::Run(format!(
        "{clients} clients need {needed} open files, but the hard limit is {allowed}. Raise it \
         (`ulimit -n {needed}` as root, `nofile` in /etc/security/limits.conf, or Docker's \
         `--ulimit nofile={needed}`), or run fewer in each process"
    )))
}

/// Raises the soft limit on open files as far as it goes, for clients that may or may not come.
pub fn allow_all_sockets() {
    rlimit::increase_nofile_limit(u64::MAX).ok();
}
