package webhooks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/valyala/fastjson"
	admissionv1 "k8s.io/api/admission/v1"
	k8sjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/schema"
)

const loops = `metadata: {labels: {loop: "yes"}}`

// padded returns a review of a faulty object with one more field, which holds the JSON text.
func padded(padding, user string) []byte {
	return bytes.Replace(create(azureCluster, noSubscription, `spec: {padding: HERE}`).by(user).body(), []byte(`"HERE"`), []byte(padding), 1)
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func zeros(count int) string { return "[" + strings.Repeat("0,", count) + "0]" }

func TestMalformedReviewGetsAClearError(t *testing.T) {
	s := newServer("")
	for body, want := range map[string]string{
		"":               "not JSON",
		`{"request": {`:  "not JSON",
		`{"a": 1} {}`:    "not JSON",
		"[\"\x00\\b\"]":  "not JSON",
		`[]`:             "request.uid",
		`{"kind":"Pod"}`: "must be an AdmissionReview",
		nested(20_000):   "depth",
		string(create(azureCluster).with("uid", 1).body()):                                 "request.uid",
		string(create(azureCluster).with("operation", "PATCH").body()):                     "request.operation",
		string(create(azureCluster).with("object", "text").body()):                         "request.object",
		string(create(azureCluster).with("operation", "UPDATE").body()):                    "request.oldObject",
		string(update(merged(azureCluster)).with("oldObject", merged(capiCluster)).body()): "same kind",
	} {
		if out := post(s.validating, []byte(body)); out.Code != http.StatusBadRequest || !strings.Contains(out.Body.String(), want) {
			t.Errorf("%.80s: HTTP %d %.200q, want 400 with %q", body, out.Code, out.Body, want)
		}
	}
	s.judge(t, create(azureCluster)).want("silent")
}

func TestLimitsOfSizeAndNesting(t *testing.T) {
	text := func(length int) string { return `"` + strings.Repeat(`,[\"`, length/4) + `"` }
	for name, test := range map[string]struct {
		padding, settings, user, want string
	}{
		"largest":                {padding: text(maxBodyBytes - 1000), want: "[no-subscription]"},
		"too large":              {padding: text(maxBodyBytes), want: "larger than 7 MiB"},
		"deepest":                {padding: nested(maxDepth - 4), want: "[no-subscription]"},
		"too deep":               {padding: nested(maxDepth), want: `"code":413`},
		"most values":            {padding: zeros(maxValues - 100), want: "[no-subscription]"},
		"most small objects":     {padding: "[" + strings.Repeat(`{"a":"b"},`, maxValues/2-100) + "0]", want: "[no-subscription]"},
		"too many values":        {padding: zeros(3 << 20), want: `"code":413`},
		"too deep in warn mode":  {padding: nested(5000), settings: "mode: warn", want: `"allowed":true`},
		"too deep, yet exempted": {padding: nested(5000), user: schema.Controllers()[0], want: `"allowed":true`},
	} {
		s, body := newServer(test.settings), padded(test.padding, test.user)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		out := post(s.validating, body)
		runtime.ReadMemStats(&after)
		if !strings.Contains(out.Body.String(), test.want) {
			t.Errorf("%s: HTTP %d %.300q, want %q", name, out.Code, out.Body, test.want)
		}
		// All that it allocates, garbage included, bounds what it holds at once.
		if spent := (after.TotalAlloc - before.TotalAlloc) >> 20; spent > 128 {
			t.Errorf("%s: one review allocated %d MiB", name, spent)
		} else {
			t.Logf("%s: %d MiB", name, spent)
		}
		if held := len(s.limiters.large.slots); held != 0 {
			t.Errorf("%s: %d slots were not given back", name, held)
		}
	}
}

func TestOverloadIsShedAndExemptRequestsPass(t *testing.T) {
	for name, full := range map[string]*limiter{"the queue is full": newLimiter(0, 0, time.Hour), "the wait is over": newLimiter(0, 10, time.Millisecond)} {
		s := newServer("trustedUsers: [operator]")
		s.limiters = limiters{large: full, reads: full, quick: full, slow: full}
		if r := s.judge(t, create(azureCluster)).want("TooManyRequests"); r.Result.Code != 429 || r.Result.Details.RetryAfterSeconds != 1 {
			t.Errorf("%s: the status is %v", name, r.Result)
		}
		if out := post(s.validating, padded(zeros(smallValues), "alice")); out.Code != 429 || out.Header().Get("Retry-After") == "" {
			t.Errorf("%s: a large review got HTTP %d %v", name, out.Code, out.Header())
		}
		s.judge(t, create(azureCluster).by("operator")).want("silent")
		s.judge(t, update(merged(azureCluster, terminating))).want("silent")
	}

	s := newServer("")
	s.readFrom()
	s.limiters.reads = newLimiter(0, 0, 0)
	s.judge(t, create(capiCluster, needsAddon)).want("TooManyRequests")                            // a flood must not get a fault in unconfirmed
	s.judge(t, create(capiCluster, `metadata: {labels: {needs: absent}}`)).want("TooManyRequests") // nor past a strict rule, on what it names
	s.judge(t, create(capiCluster, `metadata: {labels: {needs: absent}}`, `spec: {infrastructureRef: null}`)).want("warned", "[no-addon]")
}

func TestOrdinaryBurstIsNotShed(t *testing.T) {
	s := newServer("")
	var clients sync.WaitGroup
	for i := range 200 {
		q := create(azureCluster, says("certain", fmt.Sprint("fault ", i, " of 200")))
		clients.Go(func() { s.judge(t, q).want("Forbidden", fmt.Sprint("fault ", i, " of")) })
	}
	clients.Wait()
}

func TestLoopingRuleIsStoppedAndStarvesNobody(t *testing.T) {
	s := newServer("ruleTimeout: 1s")
	s.limiters.quick, s.limiters.slow = newLimiter(1, 10, time.Minute), newLimiter(1, 0, 0)
	s.judge(t, create(azureCluster, loops)).want("Forbidden", "[endless]", "deadline of 1s")

	s.limiters.slow.slots <- struct{}{} // as if that one were still running
	s.judge(t, create(azureCluster, loops)).want("TooManyRequests")
	s.judge(t, create(azureCluster)).want("silent")
	s.judge(t, create(azureCluster, loops).by(schema.Controllers()[0])).want("silent")

	newServer("{ruleTimeout: 50ms, rules: {endless: {strict: false}}}").judge(t, create(azureCluster, loops)).want("warned", "[endless]")
}

func TestUnreadyServerAsksForARetry(t *testing.T) {
	s := newServer("")
	s.Engine = func() *engine.Engine { return nil }
	s.judge(t, create(azureCluster)).want("TooManyRequests", "starting")
	s.judge(t, create(azureCluster).by(schema.Controllers()[0])).want("silent")
}

func TestPanicIsAnErrorAnswer(t *testing.T) {
	for settings, outcome := range map[string]string{"": "InternalError", "mode: warn": "warned"} {
		s := newServer(settings)
		s.readFrom().fail = func() error { panic("a bug") }
		s.judge(t, create(capiCluster, needsAddon)).want(outcome, "has failed")
		s.judge(t, create(capiCluster)).want("silent")
		if held := len(s.limiters.reads.slots); held != 0 {
			t.Errorf("%d slots were not given back", held)
		}
	}
}

func FuzzReview(f *testing.F) {
	for _, q := range []request{
		create(azureCluster, noSubscription), create(capiCluster, needsAddon, movedState), create(identity), remove(azureCluster),
		create(azureCluster, says("certain", "is\u2003immutable \U0001F600"), `spec: {numbers: [1, -0.5, 1e30, true, null]}`),
		update(merged(azureCluster, wasFilled), noSubscription), create(azureCluster, `{metadata: 1, spec: []}`),
		update(merged(azureCluster, `metadata: {annotations: {capz-guard.dev/filled: 'spec["location"] spec.a[0] [1] .'}}`), `spec: null`),
	} {
		f.Add(q.body())
	}
	f.Add(padded(nested(maxDepth), "alice"))
	f.Add(padded("[10e700]", "alice"))
	s := newServer("ruleTimeout: 20ms\n"+fillSettings, object(azureCluster, `spec: {identityRef: {name: azure}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, handler := range []http.Handler{s.validating, s.mutating} {
			out := post(handler, body)
			if out.Code == http.StatusBadRequest {
				continue
			}
			var answered admissionv1.AdmissionReview
			if err := json.Unmarshal(out.Body.Bytes(), &answered); err != nil || !json.Valid(body) {
				t.Fatalf("HTTP %d %q: %v", out.Code, out.Body, err)
			}
			if r := answered.Response; !r.Allowed && (r.Result.Code == http.StatusInternalServerError || immutable.MatchString(r.Result.Message)) {
				t.Fatalf("the answer is %v", r.Result)
			}
		}
		var want any
		if k8sjson.Unmarshal(body, &want) == nil {
			// What an API server would send for this value must be read as Kubernetes reads it.
			sent := must(json.Marshal(want))
			if value, err := fastjson.ParseBytes(sent); err == nil && k8sjson.Unmarshal(sent, &want) == nil && !reflect.DeepEqual(decode(value), want) {
				t.Fatalf("%s was read as %v", sent, decode(value))
			}
		}
	})
}
