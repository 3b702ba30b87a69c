//! The shapes that users write, and those that decisions report.

mod file;
mod report;
mod request;

pub use file::File;
pub use report::*;
pub use request::{Options, Request};
