//! What each decision reports about itself. `plan` gathers these into a Plan.

mod certificate;
mod image;
mod namespace;
mod pods;
mod selection;
mod setting;
mod workload;

pub use certificate::*;
pub use image::*;
pub use namespace::*;
pub use pods::*;
pub use selection::*;
pub use setting::*;
pub use workload::*;
