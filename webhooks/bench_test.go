package webhooks

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/manifest"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/settings"
)

// BenchmarkReview runs every built-in rule on each object of the example cluster, with the others known, and without TLS.
func BenchmarkReview(b *testing.B) {
	documents, faults := manifest.Parse("correct.yaml", must(os.ReadFile("../examples/clusters/correct.yaml")), manifest.Options{})
	if len(faults) > 0 {
		b.Fatal(faults)
	}
	e, g := must(engine.New(&settings.Settings{}, engine.Options{}, must(policy.Builtin()))), graph.New()
	validate, _ := New(Options{Engine: func() *engine.Engine { return e }, Graph: g})
	var stored []json.RawMessage
	for _, document := range documents {
		stored = append(stored, merged(string(must(json.Marshal(document.Object))), `metadata: {namespace: team}`))
		g.Put(object(string(stored[len(stored)-1])))
	}
	for _, text := range stored {
		o := object(string(text))
		for _, q := range []request{create(string(text)), update(text, `metadata: {labels: {team: shop}}`)} {
			if !o.Kind.Judged() {
				continue
			}
			body := q.body()
			b.Run(o.String()+"/"+q["operation"].(string), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if answer := post(validate, body).Body.Bytes(); !bytes.Contains(answer, []byte(`"allowed":true}`)) {
						b.Fatalf("a correct object got the answer %s", answer)
					}
				}
			})
		}
	}
}
