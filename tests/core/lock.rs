//! Tags locked to digests.
