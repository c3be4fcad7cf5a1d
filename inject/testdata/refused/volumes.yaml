# Volumes are checked in every phase, not only this pod's.
metadata:
  name: run
  annotations:
    tfgate.dev/volumes: |
      volumes:
        - {name: host, hostPath: {path: /}}
        - {name: Bad_Name, emptyDir: {}}
        - {name: tfgate-bin, emptyDir: {}}
        - {name: none}
        - {name: both, emptyDir: {}, secret: {secretName: a}}
        - {name: mode, configMap: {name: a, defaultMode: 555, items: [{key: a, path: ../a}]}}
        - {name: mode, persistentVolumeClaim: {}}
      volumeMounts:
        - {name: host, mountPath: relative}
        - {name: host, mountPath: /a, subPath: ../x}
        - {name: host, mountPath: /a/}
        - {name: host, mountPath: /.tfgate/bin}
        - {name: host, mountPath: /}
        - {name: tfgate-store, mountPath: /store}
        - {name: nowhere, mountPath: /nowhere}
      destroy:
        volumes: [{name: host, nfs: {server: a, path: /}}]
        volumeMounts: [{name: only-in-plan, mountPath: /b}]
      plan:
        volumes: [{name: only-in-plan, emptyDir: {}}]
spec:
  restartPolicy: Never
  containers:
    - name: cli
      image: tools:1
      command: [tofu, apply, -auto-approve]
--- # result
# deny: tfgate.dev/volumes.volumes[0].hostPath: the platform does not allow hostPath volumes; use one of configMap, csi, downwardAPI, emptyDir, ephemeral, persistentVolumeClaim, projected, secret
# deny: tfgate.dev/volumes.volumes[1].name: "Bad_Name" is not a volume name; use up to 63 lower-case letters, digits and dashes
# deny: tfgate.dev/volumes.volumes[2].name: "tfgate-bin" is the name of one of tfgate's own volumes; choose another
# deny: tfgate.dev/volumes.volumes[3]: a volume needs exactly one source, such as secret, configMap or emptyDir; this has 0
# deny: tfgate.dev/volumes.volumes[4]: a volume needs exactly one source, such as secret, configMap or emptyDir; this has 2
# deny: tfgate.dev/volumes.volumes[5].configMap.defaultMode: 555 is not a file mode; write it with a leading zero, as in 0555, or in JSON as a decimal up to 511
# deny: tfgate.dev/volumes.volumes[5].configMap.items[0]: an item needs a key, and a relative path with no ".."
# deny: tfgate.dev/volumes.volumes[6].name: there is already a volume named "mode"; rename one of them
# deny: tfgate.dev/volumes.volumes[6].persistentVolumeClaim.claimName: it is missing; name the claim
# deny: tfgate.dev/volumes.volumeMounts[0].mountPath: "relative" is not an absolute path; start it with /
# deny: tfgate.dev/volumes.volumeMounts[1].subPath: it must stay inside the volume; write a relative path with no ".."
# deny: tfgate.dev/volumes.volumeMounts[2].mountPath: there is already a mount at "/a/"; move one of them
# deny: tfgate.dev/volumes.volumeMounts[3].mountPath: "/.tfgate/bin" overlaps /.tfgate, which tfgate uses; choose another path
# deny: tfgate.dev/volumes.volumeMounts[4].mountPath: "/" overlaps /.tfgate, which tfgate uses; choose another path
# deny: tfgate.dev/volumes.volumeMounts[5].name: "tfgate-store" is one of tfgate's own volumes, and only tfgate mounts it; name another
# deny: tfgate.dev/volumes.destroy.volumes[0].name: there is already a volume named "host"; rename one of them
# deny: tfgate.dev/volumes.destroy.volumes[0].nfs: the platform does not allow nfs volumes; use one of configMap, csi, downwardAPI, emptyDir, ephemeral, persistentVolumeClaim, projected, secret
# deny: tfgate.dev/volumes.volumeMounts[6].name: there is no volume named "nowhere"; add it under volumes, for every phase or for this mount's
# deny: tfgate.dev/volumes.destroy.volumeMounts[0].name: there is no volume named "only-in-plan"; add it under volumes, for every phase or for this mount's
