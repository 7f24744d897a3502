rule_files:
  - ../../../config/overlays/monitoring/alerts.yaml
tests:
  - name: one replica is enough, and one that cannot load its rules does not count
    interval: 1m
    input_series:
      - {series: 'capz_guard_rules_loaded{job="capz-guard", pod="a"}', values: 0x40}
      - {series: 'capz_guard_rules_loaded{job="capz-guard", pod="b"}', values: 60x20 _x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: CapzGuardDown}
      - eval_time: 35m
        alertname: CapzGuardDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No capz-guard replica is up with its rules, so people cannot create or change Cluster API objects.
  - name: only the certificate with less than a week left alerts
    interval: 1m
    input_series:
      - {series: 'capz_guard_certificate_expiry_timestamp_seconds{certificate="serving"}', values: 500000x30}
      - {series: 'capz_guard_certificate_expiry_timestamp_seconds{certificate="ca"}', values: 700000x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: CapzGuardCertificateExpiring
        exp_alerts:
          - exp_labels: {severity: critical, certificate: serving}
            exp_annotations:
              summary: The serving certificate expires within a week and has not been renewed.
  - name: a stuck cluster alerts, and a paused one does not
    interval: 1m
    input_series:
      - {series: 'capz_guard_stuck_clusters{cluster_namespace="a", cluster_name="shop", cause="cni-not-ready"}', values: 1x20}
      - {series: 'capz_guard_stuck_clusters{cluster_namespace="a", cluster_name="moved", cause="paused"}', values: 1x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: CapzGuardClusterStuck
        exp_alerts:
          - exp_labels: {severity: warning, cluster_namespace: a, cluster_name: shop, cause: cni-not-ready}
            exp_annotations:
              summary: "Cluster a/shop is stuck: cni-not-ready. Its Events and `capz-guard diagnose` say more."
