//! The shapes that users write, and those that decisions report.

mod certificate;
mod file;
mod report;
mod request;
mod status;

pub use certificate::*;
pub use file::File;
pub use report::*;
pub use request::{Options, Request};
pub use status::*;
