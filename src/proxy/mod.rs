//! Which proxy pods use, and the variables that tell them.
