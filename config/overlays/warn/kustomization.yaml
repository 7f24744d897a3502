# For `mode: warn`: lets requests through while capz-guard is down. Take it out when you enforce.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {group: admissionregistration.k8s.io, labelSelector: app.kubernetes.io/name=capz-guard}
    patch: |
      - {op: replace, path: /webhooks/0/failurePolicy, value: Ignore}
  - target: {kind: ValidatingWebhookConfiguration, labelSelector: app.kubernetes.io/name=capz-guard}
    patch: |
      - {op: test, path: /webhooks/3/name, value: protect.capz-guard.dev}
      - {op: replace, path: /webhooks/3/failurePolicy, value: Ignore}
