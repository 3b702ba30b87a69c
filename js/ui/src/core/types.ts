// The types that are generated from the Rust core.

export type * from '../../../../pkg/wasm/fitout.js';
