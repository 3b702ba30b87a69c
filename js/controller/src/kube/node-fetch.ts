// Stands in for the Kubernetes client's node-fetch, which the controller never calls. Loading the real one costs
// memory, and prints a deprecation warning on Node 22.

export default function fetch(): never {
  throw new Error("the controller sends its own requests, and does not bundle the Kubernetes client's");
}

export const Headers = fetch;
