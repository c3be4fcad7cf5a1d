apiVersion: v1
kind: ServiceAccount
metadata:
  name: hpa-tofu
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hpa-tofu
rules:
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, create, patch, delete]}
  # The state and its lock.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hpa-tofu
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hpa-tofu}
subjects:
  - {kind: ServiceAccount, name: hpa-tofu}
