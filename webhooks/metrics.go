package webhooks

import "github.com/prometheus/client_golang/prometheus"

type metrics struct {
	findings, wouldDeny, reviews, ruleErrors *prometheus.CounterVec
	duration                                 *prometheus.HistogramVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &metrics{
		findings:   counter("capz_guard_findings_total", "Findings at admission, by what was done: deny, warn or fill.", "rule", "kind", "action"),
		wouldDeny:  counter("capz_guard_would_deny_total", "Warnings at admission that only warn mode kept from being denials.", "rule", "kind"),
		reviews:    counter("capz_guard_reviews_total", "Admission reviews, by outcome.", "webhook", "kind", "result"),
		ruleErrors: counter("capz_guard_rule_errors_total", "Evaluations at admission that failed or ran out of time.", "rule"),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "capz_guard_review_duration_seconds", Help: "Time taken to answer an admission review.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 16),
		}, []string{"webhook"}),
	}
	if registry != nil {
		registry.MustRegister(m.findings, m.wouldDeny, m.reviews, m.ruleErrors, m.duration)
	}
	return m
}
