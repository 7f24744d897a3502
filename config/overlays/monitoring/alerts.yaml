groups:
  - name: capz-guard
    rules:
      - alert: CapzGuardDown
        expr: absent(capz_guard_rules_loaded{job="capz-guard"} > 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No capz-guard replica is up with its rules, so people cannot create or change Cluster API objects.
      - alert: CapzGuardUnreachable
        expr: sum(rate(apiserver_admission_webhook_rejection_count{name=~".+[.]capz-guard[.]dev", error_type="calling_webhook_error"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The API server refuses requests because it cannot call capz-guard.
      - alert: CapzGuardCertificateExpiring
        expr: min by (certificate) (capz_guard_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.certificate }} certificate expires within a week and has not been renewed.
      - alert: CapzGuardSettingsInvalid
        expr: min(capz_guard_settings_ok) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The settings cannot be used, so no new replica will be ready. The log names the line.
      - alert: CapzGuardPoliciesInvalid
        expr: min(capz_guard_policies_ok) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A custom policy cannot be loaded, so no new replica will be ready. The Events of its ConfigMap say why.
      - alert: CapzGuardRuleErrors
        expr: sum by (rule) (rate(capz_guard_rule_errors_total[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Rule {{ $labels.rule }} fails or times out.
      - alert: CapzGuardReviewsFailing
        expr: sum(rate(capz_guard_reviews_total{result=~"error|shed"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: capz-guard is shedding or failing admission reviews.
      - alert: CapzGuardSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(capz_guard_review_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than one admission review in a hundred takes over a second.
      - alert: CapzGuardAuditFindings
        expr: max by (rule) (capz_guard_audit_findings{action="deny"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Stored objects break rule {{ $labels.rule }}. `capz-guard audit` lists them.
      - alert: CapzGuardClusterStuck
        expr: max by (cluster_namespace, cluster_name, cause) (capz_guard_stuck_clusters{cause!="paused"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            Cluster {{ $labels.cluster_namespace }}/{{ $labels.cluster_name }} is stuck: {{ $labels.cause }}.
            Its Events and `capz-guard diagnose` say more.
