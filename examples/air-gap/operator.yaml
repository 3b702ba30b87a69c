# A made-up operator that names images in its arguments and variables, as many real ones do.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger-operator
  namespace: ledger
spec:
  selector:
    matchLabels: {app: ledger-operator}
  template:
    metadata:
      labels: {app: ledger-operator}
    spec:
      containers:
      - name: manager
        image: quay.io/example/ledger-operator:1.4.0
        args:
        - --worker-image=example/ledger-worker:1.4.0
        - -shell-image
        - busybox:1.37
        - --reloader=ghcr.io/example/reloader:0.9.1
        - --metrics=collector.example.com:4317 # an address, and no image
        env:
        - name: BACKUP_IMAGE
          value: quay.io/example/ledger-backup:1.4.0
        - name: ENGINES
          value: |
            3.8=quay.io/example/ledger-engine:3.8.2
            3.9=quay.io/example/ledger-engine:3.9.0
