# For the Prometheus operator, and Grafana's dashboard sidecar.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - monitors.yaml
  - alerts.yaml
configMapGenerator:
  - name: tfgate-dashboard
    namespace: tfgate-system
    files: [tfgate.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1", app.kubernetes.io/part-of: tfgate}
