# Every problem comes in one answer.
metadata:
  name: run
  labels: {tfgate.dev/policy: strictest}
  annotations:
    tfgate.dev/inject: "yes"
    tfgate.dev/hook: "[]"
    tfgate.dev/policy: baseline
    tfgate.dev/colour: red
    tfgate.dev/phase: destory
    tfgate.dev/profile: notfy
    tfgate.dev/containers: clii
    tfgate.dev/providers: "{cach: true, local: [{source: example.local/acme/thing}]}"
    tfgate.dev/hooks: "[{name: a, when: post-destory, command: [x]}]"
    tfgate.dev/volumes: |
      volumes: [{name: a, secret: {secretname: a}}]
      destory: {}
spec:
  restartPolicy: Never
  containers:
    - name: cli
      image: tools:1
      command: [tofu, apply, -auto-approve]
--- # result
# deny: namespace label tfgate.dev/policy: "strictest" is not a policy; choose one of baseline, restricted
# deny: tfgate.dev/colour: unknown annotation; use one of inject, containers, phase, volumes, hooks, providers, profile
# deny: tfgate.dev/hook: unknown annotation; did you mean "tfgate.dev/hooks"?
# deny: tfgate.dev/hooks[0].when: "post-destory" is not a hook point; did you mean "post-destroy"?
# deny: tfgate.dev/inject: "yes" is not allowed; write "true" or "false"
# deny: tfgate.dev/phase: "destory" is not a phase; did you mean "destroy"?
# deny: tfgate.dev/policy: unknown annotation; it is a label of the namespace, which the platform team sets
# deny: tfgate.dev/providers.cach: unknown field; did you mean "cache"?
# deny: tfgate.dev/providers.local[0].version: "" is not a version that the CLI can select; write one such as 1.0.0
# deny: tfgate.dev/providers.local[0].path: "" is not the absolute path of a file; write one such as /plugins/thing
# deny: tfgate.dev/volumes.volumes[0].secret.secretname: unknown field; did you mean "secretName"?
# deny: tfgate.dev/volumes.destory: unknown field; did you mean "destroy"?
# deny: tfgate.dev/volumes.volumes[0].secret.secretName: it is missing; name the object to mount
# deny: tfgate.dev/profile: the platform has no profile named "notfy"; did you mean "notify"?
# deny: tfgate.dev/containers: the pod has no container named "clii"; did you mean "cli"?
