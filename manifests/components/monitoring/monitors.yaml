# Each target's job is the name of its Service, or for the node store its pods' name label.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tfgate
  namespace: tfgate-system
  labels: {app.kubernetes.io/part-of: tfgate}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tfgate}
  endpoints: [{port: metrics}]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tfgate-cache
  namespace: tfgate-system
  labels: {app.kubernetes.io/part-of: tfgate}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tfgate-cache}
  endpoints: [{port: http}]
---
# Selects nothing where the node store is not installed.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tfgate-node-store
  namespace: tfgate-system
  labels: {app.kubernetes.io/part-of: tfgate}
spec:
  jobLabel: app.kubernetes.io/name
  namespaceSelector: {matchNames: [tfgate-node]}
  selector:
    matchLabels: {app.kubernetes.io/name: tfgate-node-store}
  podMetricsEndpoints: [{port: metrics}]
