apiVersion: tfgate.dev/v1
kind: Config
image: registry.example.com/tfgate:v1
imagePullSecrets: [tfgate-pull]
profiles:
  ca:
    volumes:
      volumes: [{name: ca, configMap: {name: company-ca, items: [{key: ca.crt, path: ca.crt}]}}]
      volumeMounts: [{name: ca, mountPath: /etc/company, readOnly: true}]
  notify:
    hooks:
      - {name: notify, when: post-apply, runOn: always, onFailure: continue, timeout: 30s, command: [notify, by-profile]}
  no-cache:
    providers: {cache: false}
  things:
    providers:
      local:
        - {source: example.local/acme/thing, version: 1.0.0, image: registry.example.com/thing:v1, path: /thing}
        - {source: registry.example.com/acme/patched, version: 2.0.0, image: registry.example.com/patched:v2, path: /patched}
mandatory:
  - namespaceSelector: {matchLabels: {tier: prod}}
    volumes:
      volumes: [{name: audit, secret: {secretName: audit}}]
      volumeMounts: [{name: audit, mountPath: /audit, readOnly: true}]
    hooks:
      - {name: audit, when: [pre-apply, pre-destroy], command: [/audit/record]}
  - namespaceSelector: {matchLabels: {offline: "true"}}
    providers: {cache: true}
  - namespaceSelector: {matchLabels: {unshared: "true"}}
    providers: {share: false}
  - namespaces: [another-team]
    hooks:
      - {name: elsewhere, when: pre-plan, command: [never]}
