package webhooks

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

func TestAnswerAndLogHoldNoCredential(t *testing.T) {
	rule := func(id, body string) []byte {
		return fmt.Appendf(nil, "# METADATA\n# title: T\n# custom: {kinds: [KubeadmConfig]}\npackage rules.custom.%s\nfindings contains %s", id, body)
	}
	e := must(engine.New(&settings.Settings{}, engine.Options{}, must(policy.Compile(policy.Sources{
		"a.rego": rule("quotes", `{"message": json.marshal([input.object.spec, input.request])}`),
		"b.rego": rule("fails", `{"message": "m"} if time.parse_rfc3339_ns(input.object.spec.bootCommands[0])`),
		"c.rego": rule("fills", `{"message": "m", "fill": [{"path": ["spec", "users"], "value": [{"name": "a", "passwd": "hunter2"}]}]}`),
	}))))
	var said strings.Builder
	s := newServer("")
	s.Engine, s.Log = func() *engine.Engine { return e }, funcr.New(func(_, line string) { said.WriteString(line) }, funcr.Options{})
	const config = `{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig, metadata: {name: a}, spec: {bootCommands: [az login -p hunter2]}}`
	_, filled := s.mutated(t, create(config))
	for _, r := range []response{
		filled.want("warned", "spec.users"), s.judge(t, create(config)).want("Forbidden", "[quotes]", "[fails]"),
		s.judge(t, update(merged(config), `spec: {bootCommands: [login hunter2 again]}`)).want("Forbidden", "[quotes]"),
	} {
		fmt.Fprint(&said, r.text(), r.AuditAnnotations)
	}
	if text := said.String(); strings.Contains(text, "hunter2") || !strings.Contains(text, `"msg"="denied"`) {
		t.Error(text)
	}
}
