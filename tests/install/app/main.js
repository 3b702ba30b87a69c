// The main job, as a user of the package writes it. It runs unchanged in Node and in a page.

import { render } from 'fitout';

const content = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: web, image: "quay.io/example/web:1.0"}]
`;
const options = { namespace: 'team-a', mirror: ['quay.io/example=mirror.example.com/example'] };
const { yaml } = await render({ files: [{ path: 'pod.yaml', content }], options });
console.log(yaml);
