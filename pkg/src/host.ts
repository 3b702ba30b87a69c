// What differs between platforms. These are a browser's; node.ts puts Node's in their place.

/** The `.wasm`: its address, a response that carries it, its bytes, or the compiled module. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

interface Host {
  /** Turns what the caller gave into what wasm-bindgen loads. Given nothing, that fetches the file beside itself. */
  open: (wasm?: WasmSource) => Promise<WasmSource | undefined>;
  base64: (bytes: Uint8Array) => string;
}

/** A multiple of three, so that the pieces join without padding, and few enough to pass as arguments. */
const CHUNK = 3 * 8192;

export const host: Host = {
  open: (wasm) => Promise.resolve(wasm),
  base64(bytes) {
    let text = '';
    for (let start = 0; start < bytes.length; start += CHUNK) {
      text += btoa(String.fromCharCode(...bytes.subarray(start, start + CHUNK)));
    }
    return text;
  },
};
