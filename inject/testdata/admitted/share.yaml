metadata:
  name: run
  annotations:
    tfgate.dev/providers: "{share: [hashicorp/aws], handshake: {magicCookie: $(OURS), protocolVersion: 6}}"
spec:
  restartPolicy: Never
  containers:
    - {name: cli, image: tools:1, command: [tofu, plan]}
--- # result
# container "cli" runs the CLI: its command line calls tofu
# phase plan, from the command line
# provider cache: pod store
# shared providers: hashicorp/aws
# policy: baseline
metadata:
  annotations:
    tfgate.dev/last-applied: '{"version":1,"phase":"plan","containers":["cli"],"store":"pod","policy":"baseline","digest":"sha256:0ce21c1fee70a2bde918a155a41ec14c8559787299a0e6bea2214b0ab7a61a61"}'
    tfgate.dev/providers: '{share: [hashicorp/aws], handshake: {magicCookie: $(OURS),
      protocolVersion: 6}}'
  name: run
spec:
  containers:
  - command:
    - /.tfgate/bin/tfgate-runner
    - run
    - --
    - tofu
    - plan
    image: tools:1
    name: cli
    volumeMounts:
    - mountPath: /.tfgate/bin
      name: tfgate-bin
      readOnly: true
    - mountPath: /.tfgate/run
      name: tfgate-run
    - mountPath: /.tfgate/store
      name: tfgate-store
      readOnly: true
  imagePullSecrets:
  - name: tfgate-pull
  initContainers:
  - args:
    - '{"version":1,"phase":"plan","cache":{},"share":{"only":["hashicorp/aws"],"magicCookie":"$$(OURS)","protocolVersion":6},"policy":{"version":1,"name":"baseline"}}'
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
  - args:
    - cache
    - sidecar
    - --store=/.tfgate/store
    - --settings={}
    command:
    - /tfgate
    env:
    - name: POD_UID
      valueFrom:
        fieldRef:
          apiVersion: v1
          fieldPath: metadata.uid
    image: registry.example.com/tfgate:v1
    imagePullPolicy: IfNotPresent
    name: tfgate-cache
    resources:
      limits:
        cpu: "1"
        memory: 128Mi
      requests:
        cpu: 50m
        memory: 48Mi
    restartPolicy: Always
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop:
        - ALL
      readOnlyRootFilesystem: true
      runAsNonRoot: true
      seccompProfile:
        type: RuntimeDefault
    startupProbe:
      exec:
        command:
        - /tfgate
        - cache
        - ready
        - --store=/.tfgate/store
      failureThreshold: 60
      periodSeconds: 1
      timeoutSeconds: 10
    terminationMessagePolicy: FallbackToLogsOnError
    volumeMounts:
    - mountPath: /.tfgate/store
      name: tfgate-store
  restartPolicy: Never
  terminationGracePeriodSeconds: 300
  volumes:
  - emptyDir: {}
    name: tfgate-bin
  - emptyDir: {}
    name: tfgate-run
  - emptyDir: {}
    name: tfgate-store
