apiVersion: batch/v1
kind: Job
metadata:
  name: hpa-apply
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations:
        tfgate.dev/inject: "true" # every executor has the custom provider on offer
    spec:
      restartPolicy: Never
      serviceAccountName: hpa-tofu
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tofu
          image: tofu-kubectl
          command: [sh, -c, "cp /module/* . && tofu init && tofu apply -auto-approve"]
          workingDir: /work
          env:
            - {name: HOME, value: /tmp}
            - {name: TF_IN_AUTOMATION, value: "1"}
            - {name: TF_CLI_ARGS, value: -no-color}
            - name: KUBE_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - {name: TF_VAR_namespace, value: $(KUBE_NAMESPACE)}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: module, mountPath: /module}
            - {name: work, mountPath: /work}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: module, configMap: {name: hpa-module}}
        - {name: work, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
