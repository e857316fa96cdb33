//! What only Windows needs.
#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::AsRawSocket;

use windows_sys::Win32::Networking::WinSock::{SO_EXCLUSIVEADDRUSE, SOL_SOCKET, setsockopt};

/// Without this, another program could bind one of a wildcard's addresses, and take its datagrams.
pub(super) fn keep_to_ourselves(socket: &socket2::Socket) -> io::Result<()> {
    let (handle, on) = (socket.as_raw_socket() as usize, 1i32.to_ne_bytes());
    // SAFETY: the socket is open, and the option's value is these four bytes.
    match unsafe { setsockopt(handle, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, on.as_ptr(), 4) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
