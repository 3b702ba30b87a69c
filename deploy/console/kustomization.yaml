# kubectl apply --server-side -k deploy/console
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - plugin.yaml
  - server.yaml
labels:
  - pairs: {app.kubernetes.io/part-of: fitout}
configMapGenerator:
  - name: fitout-console-plugin
    namespace: fitout-system
    files:
      - nginx.conf
      - settings.json
images:
  # Push the image that `npm run release` builds, and put its name here.
  - name: fitout-console-plugin
    newName: localhost/fitout-console-plugin
    newTag: 0.1.0
