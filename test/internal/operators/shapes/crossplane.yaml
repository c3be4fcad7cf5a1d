# The provider's pod. ENGINE is terraform or opentofu, and NOTES its annotations.
apiVersion: v1
kind: Pod
metadata:
  generateName: provider-ENGINE-
  labels: {pkg.crossplane.io/provider: upbound-provider-ENGINE, pkg.crossplane.io/revision: provider-ENGINE-0123456789ab}
  annotations: {NOTES}
spec:
  securityContext: {runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000}
  containers:
    - name: package-runtime
      image: test.local/crossplane-ENGINE:1
      securityContext: {allowPrivilegeEscalation: false, privileged: false}
