# What the API server would tell only the controller that makes the pod.
metadata:
  annotations:
    tfgate.dev/volumes: |
      volumes:
        - {name: a, csi: {}}
        - {name: b, ephemeral: {volumeClaimTemplate: {spec: {}}}}
        - {name: c, projected: {sources: [{serviceAccountToken: {path: t, expirationSeconds: 300}}]}}
        - {name: d, emptyDir: {sizeLimit: 1e-99999999}}
      volumeMounts:
        - {name: a, mountPath: /a, mountPropagation: Bidirectional}
        - {name: b, mountPath: /b, recursiveReadOnly: Enabled}
        - {name: c, mountPath: /dev/disk}
spec:
  containers: [{name: cli, command: [tofu, apply], volumeDevices: [{name: disk, devicePath: /dev/disk}]}]
--- # result
# deny: tfgate.dev/volumes.volumes[3].emptyDir.sizeLimit: it is too long, or its exponent too large; write a plain amount such as 500Mi
# deny: tfgate.dev/volumes.volumes[0].csi.driver: it is missing; name the driver
# deny: tfgate.dev/volumes.volumes[1].ephemeral.volumeClaimTemplate.spec: it needs accessModes and resources.requests.storage; set both
# deny: tfgate.dev/volumes.volumes[2].projected.sources[0].serviceAccountToken: it needs a path, and a life of at least 600 seconds
# deny: tfgate.dev/volumes.volumeMounts[0].mountPropagation: an injected mount may be None or HostToContainer; use one of those
# deny: tfgate.dev/volumes.volumeMounts[1].recursiveReadOnly: it needs readOnly; set that too
# deny: tfgate.dev/volumes.volumeMounts[2]: container "cli" has a device of this name or at this path; change one of them
