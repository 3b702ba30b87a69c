// Runs inside each host: makes one call to the package, with the request and the answer as JSON.

export async function answer(fitout, name, json) {
  const request = JSON.parse(json, (_, value) => (value?.type === 'Buffer' ? Uint8Array.from(value.data) : value));
  return JSON.stringify(await fitout[name](request));
}
