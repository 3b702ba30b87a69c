//! The pipeline.

mod result;

pub use result::*;
