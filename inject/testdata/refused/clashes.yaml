# Names and paths that the pod already uses.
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
  initContainers:
    - {name: tfgate-init, image: "mine:1", command: [cp, a, b], volumeMounts: [{name: tfgate-store, mountPath: /.tfgate/store}]}
  containers:
    - name: cli
      image: tools:1
      command: [tofu, apply]
      volumeMounts: [{name: keys, mountPath: /cloud-init/}, {name: keys, mountPath: /.tfgate/run/x}]
  volumes:
    - {name: keys, emptyDir: {}}
    - {name: tfgate-store, secret: {secretName: mine}}
--- # result
# deny: tfgate.dev/volumes.apply.volumes[0].name: the pod already has another volume named "keys"; rename one of them
# deny: volume "tfgate-store": tfgate needs this name for a volume of its own; rename yours
# deny: container "cli": its mount at "/.tfgate/run/x" is inside /.tfgate, which tfgate uses; move it
# deny: tfgate.dev/volumes.volumeMounts[0].mountPath: container "cli" already mounts "keys" at "/cloud-init/"; move one of them
# deny: container "tfgate-init": tfgate needs this name for a container of its own; rename yours
# deny: container "tfgate-init": it mounts "tfgate-store", which is the name of one of tfgate's own volumes; remove the mount, or rename your volume
