# Mounting needs privilege, which tfgate-system doesn't allow. Nothing else belongs here.
apiVersion: v1
kind: Namespace
metadata:
  name: tfgate-node
  labels:
    app.kubernetes.io/part-of: tfgate
    pod-security.kubernetes.io/enforce: privileged
