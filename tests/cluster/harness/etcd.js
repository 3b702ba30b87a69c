// Reads and writes what the API server stores, past the API server, as a backup and its restoration do.

const encode = (text) => Buffer.from(text).toString('base64');
const decode = (base64) => Buffer.from(base64, 'base64').toString();
/** `0` is the character after `/`. */
const under = (folder) => ({ key: encode(`${folder}/`), range_end: encode(`${folder}0`) });

/** The API server keeps these up to date by itself. */
const SERVERS_OWN = /^\/registry\/(leases\/kube-system|apiregistration\.k8s\.io|health)(\/|$)/;
/** A snapshot leaves these out, so that restoring it removes them. */
const TRANSIENT = /^\/registry\/(leases|events)\//;

export class Etcd {
  constructor(url) {
    this.url = url;
  }

  async #call(method, body) {
    const response = await fetch(`${this.url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`etcd refused to ${method} ${decode(body.key)}: ${await response.text()}`);
    return response.json();
  }

  async #entries(options) {
    const { kvs } = await this.#call('range', { ...under('/registry'), ...options });
    return kvs.map(({ key, value }) => [decode(key), value]).filter(([key]) => !SERVERS_OWN.test(key));
  }

  put(key, text) {
    return this.#call('put', { key: encode(key), value: encode(text) });
  }

  /** The stored values in base64, by key. */
  async snapshot() {
    return Object.fromEntries((await this.#entries()).filter(([key]) => !TRANSIENT.test(key)));
  }

  /** Gives each key that it changed, with the revision of that change, in order. */
  async restore(snapshot) {
    const changes = [];
    // One key at a time, as a watch that resumes would miss the other changes of the same revision.
    const change = async (method, key, value) => {
      const { header } = await this.#call(method, { key: encode(key), value });
      changes.push({ key, revision: header.revision });
    };
    // Events are many, and nothing watches them.
    await this.#call('deleterange', under('/registry/events'));
    for (const [key] of await this.#entries({ keys_only: true })) {
      if (!(key in snapshot)) await change('deleterange', key);
    }
    const present = await this.snapshot();
    for (const [key, value] of Object.entries(snapshot)) {
      if (present[key] !== value) await change('put', key, value);
    }
    return changes;
  }
}
