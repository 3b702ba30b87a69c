//! What the API server would store, and what it would refuse.
