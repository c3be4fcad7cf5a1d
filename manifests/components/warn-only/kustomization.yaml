# Nothing is refused, and nothing is injected, since an injected container can keep a pod from starting.
# List it after every component that adds webhooks.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [values.yaml]
patches:
  - target: {kind: MutatingWebhookConfiguration}
    patch: |
      - {op: remove, path: /webhooks}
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
