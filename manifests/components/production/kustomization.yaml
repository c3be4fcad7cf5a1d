# It leaves the configuration alone, since a component's would replace the user's. Set `cache.store: node` there.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../node-store
resources:
  - priorityclass.yaml
  - networkpolicy.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: tfgate, namespace: tfgate-system}
      spec:
        replicas: 3
        template:
          spec:
            priorityClassName: tfgate
            # Preferences, not rules: two replicas on one node serve better than one that is pending.
            topologySpreadConstraints:
              - maxSkew: 1
                topologyKey: topology.kubernetes.io/zone
                whenUnsatisfiable: ScheduleAnyway
                matchLabelKeys: [pod-template-hash]
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: tfgate}
              - maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: ScheduleAnyway
                matchLabelKeys: [pod-template-hash]
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: tfgate}
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: tfgate-cache, namespace: tfgate-system}
      spec:
        template:
          spec:
            priorityClassName: tfgate
