# The Job of shared.yaml, with the CLI starting its own providers.
apiVersion: batch/v1
kind: Job
metadata:
  name: plain
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations:
        tfgate.dev/providers: "share: false"
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tofu
          image: ghcr.io/opentofu/opentofu:1.11.5
          command: [sh, -c]
          args:
            - |
              echo 'resource "random_pet" "p" { count = 2 }' > main.tf
              time sh -c 'tofu init && tofu plan -out=saved && tofu apply saved'
          workingDir: /tmp
          env:
            - {name: TF_CLI_ARGS, value: -no-color}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
