package webhooks

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capz-guard/capz-guard/internal/reload"
)

func TestConfigMapIsRefusedOnlyByAVerdict(t *testing.T) {
	const ours = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`
	s := newServer("mode: warn\ntrustedUsers: [alice]")
	s.ReviewConfigMap = func(context.Context, *corev1.ConfigMap, *corev1.ConfigMap) reload.Verdict {
		return reload.Verdict{Broken: errors.New("a.rego:1: this is immutable\x1b\na.rego:2: more")}
	}
	s.judge(t, create(ours)).want("Forbidden", "a.rego:1: this is unchangeable\na.rego:2: more")
	s.judge(t, update(merged(ours, terminating), `data: {a: b}`)).want("silent")

	s = newServer("")
	s.ReviewConfigMap = func(context.Context, *corev1.ConfigMap, *corev1.ConfigMap) reload.Verdict { panic("a fault") }
	s.judge(t, create(ours)).want("warned", "let through unjudged")
}
