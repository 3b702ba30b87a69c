# YAML and JSON inside strings. Only the images' own bytes change in them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ledger-settings
  namespace: ledger
data:
  helper-pod.yaml: |
    # Started on each node that holds a volume.
    spec:
      containers:
      - name: helper
        image: alpine:3.21
  agents.json: '[{"name": "audit", "image": "example/audit-agent:2.0.1", "cpu": "100m"}]'
  documentation: https://docs.example.com/ledger:1.4 # a URL, and no image
