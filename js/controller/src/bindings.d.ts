/** A fresh copy of wasm-bindgen's module, which can hold only one instance. build.js makes this function. */
export default function bindings(): typeof import('../../../pkg/wasm/fitout.js');
