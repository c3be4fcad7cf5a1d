apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: tfgate
  labels: {app.kubernetes.io/part-of: tfgate}
value: 1000000
description: No executor starts without the webhook, so it outranks ordinary workloads.
