// Package agree holds check against upstream's real managers. It makes edits of one field to clusters that they accept,
// and compares a dry run on the API server with what check says, for creations and for updates.
package agree

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/settings"
	"github.com/capz-guard/capz-guard/test/cluster"
)

var (
	sampleSize  = flag.Int("edits", 200, "the size of the seeded sample of edits; 0 for all")
	only        = flag.String("only", "", "try only the edits whose description matches this `pattern`")
	answersFile = flag.String("answers", "", "take upstream's answers from this `file` if it exists, and else save them in it")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// builtinEngine has the rules whose ids have the prefix.
func builtinEngine(t *testing.T, prefix string) *engine.Engine {
	rules, err := policy.Builtin()
	must(t, err)
	rules.Rules = slices.DeleteFunc(rules.Rules, func(r *policy.Rule) bool { return !strings.HasPrefix(r.ID, prefix) })
	e, err := engine.New(&settings.Settings{}, engine.Options{}, rules)
	must(t, err)
	return e
}

// connect returns a client's configuration for a cluster that stores the flavours, or for its saved answers.
func connect(t *testing.T, flavours []*flavour) *rest.Config {
	remembered := &answers{known: map[[sha256.Size]byte]answer{}}
	if err := remembered.read(*answersFile); !os.IsNotExist(err) {
		must(t, err)
		return &rest.Config{Host: "127.0.0.1", QPS: -1, Transport: remembered.before(roundTripper(unrecorded))}
	}
	c := cluster.ForTest(t, cluster.Options{Upstream: true})
	steps := []func() error{func() error { return createNamespace(t.Context(), c.Client, emptyNamespace) }}
	for _, f := range flavours {
		steps = append(steps, func() error { return f.store(t.Context(), c.Client) })
	}
	must(t, cluster.Together(steps...))
	if *answersFile != "" {
		t.Cleanup(func() { must(t, remembered.write(*answersFile)) })
	}
	config := rest.CopyConfig(c.Config)
	config.Wrap(remembered.before)
	return config
}

func chosenEdits(t *testing.T, flavours []*flavour) []edit {
	pattern, err := regexp.Compile(*only)
	must(t, err)
	edits := slices.DeleteFunc(allEdits(t, flavours), func(e edit) bool { return !pattern.MatchString(e.String()) })
	t.Logf("there are %d edits", len(edits))
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
	if *sampleSize > 0 {
		edits = edits[:min(len(edits), *sampleSize)]
	}
	return edits
}

// way is one way to send an edit, with the counts so far.
type way struct {
	name    string
	update  bool
	denials func(context.Context, edit) ([]report.Finding, error)

	mu                         sync.Mutex
	edits, gated               int
	refused, denied            int
	byWebhook, deniedByWebhook int
	missed, wrong              []string
}

func (w *way) count(e edit, refused refusal, denials []report.Finding) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.edits++
	if refused == "" {
		for _, f := range denials {
			if predicts(f) {
				w.wrong = append(w.wrong, fmt.Sprintf("%s\n\t[%s] %s", e, f.Rule, f.Message))
			}
		}
		return
	}
	if refused.restsOnGate(e) && len(denials) == 0 {
		w.gated++
		return
	}
	webhook := 0
	if strings.Contains(string(refused), "admission webhook") {
		webhook = 1
	}
	w.refused, w.byWebhook = w.refused+1, w.byWebhook+webhook
	if len(denials) > 0 {
		w.denied, w.deniedByWebhook = w.denied+1, w.deniedByWebhook+webhook
	} else {
		w.missed = append(w.missed, fmt.Sprintf("%s\n\t%.400s", e, refused))
	}
}

func TestCheckAgreesWithUpstream(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	flavours := loadFlavours(t)
	edits, config := chosenEdits(t, flavours), connect(t, flavours)
	client, err := dynamic.NewForConfig(config)
	must(t, err)
	upstream, ours := server{client, builtinEngine(t, ""), &sync.Map{}}, newGuard(builtinEngine(t, ""), config)
	ways := []*way{
		{name: "creations", denials: ours.creation},
		{name: "updates by --live", update: true, denials: ours.liveUpdate},
		{name: "updates by --base", update: true, denials: ours.fileUpdate},
	}
	var group errgroup.Group
	group.SetLimit(8) // Some webhooks wait for seconds.
	for _, edit := range edits {
		group.Go(func() error {
			if err := try(t.Context(), edit, upstream, ways); err != nil {
				t.Errorf("trying %s: %v", edit, err)
			}
			return nil
		})
	}
	must(t, group.Wait())
	for _, w := range ways {
		w.print(t)
	}
}

// try sends one edit in each way.
func try(ctx context.Context, e edit, upstream server, ways []*way) error {
	answers := map[bool]refusal{}
	for _, w := range ways {
		if w.update && e.renames() {
			continue
		}
		denials, err := w.denials(ctx, e)
		refused, asked := answers[w.update]
		if err == nil && !asked {
			refused, err = upstream.answer(ctx, e, w.update)
			answers[w.update] = refused
		}
		if err == nil && refused == "" && slices.ContainsFunc(denials, predicts) {
			refused, err = upstream.askAgain(ctx, e, w.update)
		}
		if err != nil {
			return err
		}
		w.count(e, refused, denials)
	}
	return nil
}

// predicts reports whether a finding says that upstream refuses. schema-invalid also asks for some required fields that
// upstream stores empty, as its page says.
func predicts(f report.Finding) bool {
	return strings.HasPrefix(f.Rule, "upstream-") || f.Rule == "schema-invalid" && !strings.Contains(f.Message, "is required")
}

func (w *way) print(t *testing.T) {
	for _, text := range slices.Sorted(slices.Values(w.wrong)) {
		t.Errorf("%s: upstream accepts %s", w.name, text)
	}
	for _, text := range slices.Sorted(slices.Values(w.missed)) {
		t.Logf("%s: check passes %s", w.name, text)
	}
	share := 100 * float64(w.denied) / float64(w.refused)
	t.Logf("%s: %d edits; check denies %d of %d refusals (%.1f%%), and %d of the %d by webhooks; %d more rest on a feature gate",
		w.name, w.edits, w.denied, w.refused, share, w.deniedByWebhook, w.byWebhook, w.gated)
	least := 98.0
	if *sampleSize > 0 { // In a sample, one miss is nearly a point.
		least = 95
	}
	if w.refused == 0 || share < least {
		t.Errorf("%s: check denies less than %v%% of what upstream refuses", w.name, least)
	}
}
