# npm run build && podman build --tag REGISTRY/fitout-controller:0.1.0 .
FROM docker.io/library/node:22-slim
WORKDIR /opt/fitout
COPY LICENSE package.json ./
COPY pkg/dist/controller.js pkg/dist/admission.js pkg/dist/
COPY pkg/wasm/fitout_bg.wasm pkg/wasm/
# A number, so that `runAsNonRoot` can be checked. Any other user works too, as OpenShift assigns its own.
USER 65532:65532
# Each helper thread of V8 keeps about 8 MiB once it has compiled something, and one is enough.
ENV NODE_OPTIONS=--v8-pool-size=1
EXPOSE 8080
ENTRYPOINT ["node", "/opt/fitout/pkg/dist/controller.js"]
