# Hooks are refused where they might not run.
metadata:
  name: run
  annotations:
    tfgate.dev/containers: entrypoint
    tfgate.dev/hooks: |
      - {name: login, when: pre-apply, command: [login]}
spec:
  restartPolicy: Never
  containers:
    - {name: entrypoint, image: "tools:1", args: [apply]}
    - {name: path, image: "tools:1", command: [sh, -c, /usr/local/bin/tofu apply]}
    - {name: login, image: "tools:1", command: [bash, -lc, tofu apply]}
    - {name: reset, image: "tools:1", command: [sh, -c, "export PATH=/opt/bin:$PATH; tofu apply"]}
--- # result
# deny: container "entrypoint": hooks might not run, because it has no command, and tfgate never asks a registry for an image's entrypoint; set its command
# deny: container "path": hooks might not run, because it calls the CLI by the path "/usr/local/bin/tofu"; call it by name, or put `/.tfgate/bin/tfgate-runner run --` before it
# deny: container "login": hooks might not run, because a login shell resets PATH; drop its -l option
# deny: container "reset": hooks might not run, because it puts other folders first on PATH; set PATH in the container's env instead, or only append to it
