namespace: shop
namePrefix: prod-
resources: [deployment.yaml, fitout-config.yaml]
transformers: [fitout.yaml]
