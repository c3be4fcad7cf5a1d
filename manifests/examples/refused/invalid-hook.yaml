# Refused: the hook point is misspelt, and the timeout has no unit.
apiVersion: batch/v1
kind: Job
metadata:
  name: invalid-hook
spec:
  template:
    metadata:
      annotations:
        tfgate.dev/hooks: |
          - name: deregister
            when: post-destory
            script: /scripts/deregister.sh
            timeout: 30
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tofu
          image: ghcr.io/opentofu/opentofu:1.11.5
          args: [destroy, -auto-approve]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
