# Nothing is refused, and nothing is injected, since an injected container can keep a pod from starting.
# List it after the operators' components, which add webhooks.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [values.yaml]
patches:
  - target: {kind: MutatingWebhookConfiguration}
    patch: |
      - {op: remove, path: /webhooks}
  # The drift guard can refuse an edit. The annotation keeps it out if it is listed later.
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: tfgate
        annotations: {tfgate.dev/warn-only: "true"}
      webhooks:
        - {name: guard.tfgate.dev, $patch: delete}
        - {name: scale.guard.tfgate.dev, $patch: delete}
replacements:
  - source: {kind: ConfigMap, name: tfgate-warn-only, fieldPath: data.path}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [webhooks.*.clientConfig.service.path]
  - source: {kind: ConfigMap, name: tfgate-warn-only, fieldPath: data.failurePolicy}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [webhooks.*.failurePolicy]
  - source: {kind: ConfigMap, name: tfgate-warn-only, fieldPath: data.timeoutSeconds}
    targets:
      - select: {kind: ValidatingWebhookConfiguration}
        fieldPaths: [webhooks.*.timeoutSeconds]
