import { diff, init, inspectCertificates, plan, render, type Diagnostic, type Request } from 'fitout';

const request: Request = { files: [{ path: 'a.yaml', content: new Uint8Array() }], options: { namespace: 'a' } };

export async function use(): Promise<(string | undefined)[]> {
  await init({ wasm: 'fitout.wasm' });
  const diagnostics: Diagnostic[] = (await render(request)).diagnostics;
  // @ts-expect-error: there is no such option, which shows that the types are not `any`.
  await render({ files: [], options: { namespce: 'a' } });
  return [
    diagnostics[0]?.file,
    (await plan(request)).operands[0]?.images[0]?.to,
    (await diff({ old: request, new: request })).restarts[0]?.id,
    (await inspectCertificates({ files: [] })).certificates[0]?.sha256,
  ];
}
