//! Lists of images: what to copy, and who runs one.
