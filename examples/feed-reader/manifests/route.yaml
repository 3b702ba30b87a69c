apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ${fitout.name}
spec:
  host: ${fitout.parameters.host}
  to: {kind: Service, name: "${fitout.name}"}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
