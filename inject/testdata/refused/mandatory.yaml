# Mandatory settings can't be replaced, hidden or turned off.
metadata:
  name: run
  labels: {tier: prod, offline: "true"}
  annotations:
    tfgate.dev/hooks: "[{name: audit, when: pre-apply, command: ['true']}]"
    tfgate.dev/providers: "cache: false"
    tfgate.dev/volumes: |
      volumes: [{name: audit, emptyDir: {}}, {name: mine, emptyDir: {}}]
      volumeMounts: [{name: mine, mountPath: /audit}, {name: mine, mountPath: /audit/record}]
spec:
  restartPolicy: Never
  containers:
    - name: cli
      image: tools:1
      command: [tofu, apply]
      volumeMounts: [{name: data, mountPath: /audit/lib}]
  volumes: [{name: data, emptyDir: {}}]
--- # result
# deny: tfgate.dev/providers.cache: the platform requires true in this namespace; remove this setting
# deny: tfgate.dev/hooks[0]: "audit" is a mandatory hook of the platform, which can't be replaced; rename or remove this one
# deny: tfgate.dev/volumes.volumes[0]: "audit" is a mandatory volume of the platform, which can't be replaced; rename or remove this one
# deny: tfgate.dev/volumes.volumeMounts[0]: "/audit" is a mandatory mount of the platform, which can't be replaced; rename or remove this one
# deny: tfgate.dev/volumes.volumeMounts[1].mountPath: it would hide part of the mandatory mount at /audit; choose another path
# deny: container "cli": its mount at "/audit/lib" would hide part of the mandatory mount at /audit; move it
