# Guards objects labelled tfgate.dev/managed against live edits; see docs/drift.md. Both webhooks fail open.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [rbac.yaml]
patches:
  - target: {kind: ValidatingWebhookConfiguration, name: tfgate, annotationSelector: "!tfgate.dev/warn-only"}
    patch: |
      - op: add
        path: /webhooks/-
        value:
          name: guard.tfgate.dev
          admissionReviewVersions: [v1]
          clientConfig:
            service: {namespace: tfgate-system, name: tfgate, path: /guard}
          failurePolicy: Ignore
          sideEffects: NoneOnDryRun
          timeoutSeconds: 5
          objectSelector:
            matchExpressions:
              - {key: tfgate.dev/managed, operator: Exists}
          namespaceSelector:
            matchExpressions:
              - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, tfgate-system]}
          rules:
            - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [UPDATE], scope: "*"}
      # A Scale has no labels to select on, so the guard reads the object behind it.
      - op: add
        path: /webhooks/-
        value:
          name: scale.guard.tfgate.dev
          admissionReviewVersions: [v1]
          clientConfig:
            service: {namespace: tfgate-system, name: tfgate, path: /guard}
          failurePolicy: Ignore
          sideEffects: NoneOnDryRun
          timeoutSeconds: 5
          namespaceSelector:
            matchExpressions:
              - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, tfgate-system]}
          rules:
            - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/scale"], operations: [UPDATE], scope: "*"}
          matchConditions:
            - name: not-the-autoscaler
              expression: >-
                !(request.userInfo.username in ['system:serviceaccount:kube-system:horizontal-pod-autoscaler', 'system:kube-controller-manager'])
