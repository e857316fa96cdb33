//! The plain gateway, with peers that fail wherever the original game would crash.

mod harness;
mod limits;
mod loopback;
mod love;
mod playing;
mod schemas;
