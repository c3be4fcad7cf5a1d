# A container known to run no CLI is not picked over one that may.
metadata:
  annotations:
    tfgate.dev/providers: "cache: false"
spec:
  restartPolicy: Never
  initContainers: [{name: work, command: [/scripts/apply.sh]}]
  containers: [{name: done, command: [sh, -c, echo done]}]
--- # result
# container "work" runs the CLI: no other container can
# phase unknown: no command line shows a plan, an apply or a destroy
# provider cache: off
# policy: baseline
metadata:
  annotations:
    tfgate.dev/last-applied: '{"version":1,"containers":["work"],"policy":"baseline","digest":"sha256:3cbf56977ff0a76c1ecfdbbaa5ea6758c669ea184cfc048bde2aef9cd1b4826d"}'
    tfgate.dev/providers: 'cache: false'
spec:
  containers:
  - command:
    - sh
    - -c
    - echo done
    name: done
  imagePullSecrets:
  - name: tfgate-pull
  initContainers:
  - args:
    - '{"version":1,"policy":{"version":1,"name":"baseline"}}'
    command:
    - /tfgate-runner
    - install
    - /.tfgate/bin
    image: registry.example.com/tfgate:v1
    imagePullPolicy: IfNotPresent
    name: tfgate-init
    resources:
      limits:
        cpu: "1"
        memory: 128Mi
      requests:
        cpu: 10m
        memory: 32Mi
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop:
        - ALL
      readOnlyRootFilesystem: true
      runAsNonRoot: true
      seccompProfile:
        type: RuntimeDefault
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /.tfgate/bin
      name: tfgate-bin
  - command:
    - /.tfgate/bin/tfgate-runner
    - run
    - --
    - /scripts/apply.sh
    name: work
    volumeMounts:
    - mountPath: /.tfgate/bin
      name: tfgate-bin
      readOnly: true
    - mountPath: /.tfgate/run
      name: tfgate-run
  restartPolicy: Never
  terminationGracePeriodSeconds: 300
  volumes:
  - emptyDir: {}
    name: tfgate-bin
  - emptyDir: {}
    name: tfgate-run
