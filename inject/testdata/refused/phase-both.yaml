# Apply and destroy together have no one phase.
metadata:
  name: run
  annotations:
    tfgate.dev/volumes: |
      volumes:      [{name: cloud-init, secret: {secretName: cloud-init}}]
      volumeMounts: [{name: cloud-init, mountPath: /cloud-init, readOnly: true}]
      plan:
        volumes:      [{name: keys, secret: {secretName: read-only-keys}}]
        volumeMounts: [{name: keys, mountPath: /keys}]
      apply:
        volumes:      [{name: keys, secret: {secretName: admin-keys}}]
        volumeMounts: [{name: keys, mountPath: /keys}]
      destroy:
        volumes:      [{name: scripts, configMap: {name: cleanup, defaultMode: 0555}}]
        volumeMounts: [{name: scripts, mountPath: /scripts}]
spec:
  restartPolicy: Never
  containers:
    - name: cli
      image: tools:1
      command: [sh, -c, "tofu apply && tofu destroy"]
--- # result
# deny: tfgate.dev/volumes.plan: these volumes depend on the phase, which can't be told: the pod runs both apply and destroy; set tfgate.dev/phase to plan, apply or destroy
