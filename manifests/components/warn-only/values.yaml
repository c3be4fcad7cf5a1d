# What every webhook gets. kustomize reads this object, and leaves it out of what is applied.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tfgate-warn-only
  annotations: {config.kubernetes.io/local-config: "true"}
data:
  path: /warn
  failurePolicy: Ignore
  timeoutSeconds: "3"
