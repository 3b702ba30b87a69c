//! What to ask registries, and what their answers mean. The command line does the asking.
