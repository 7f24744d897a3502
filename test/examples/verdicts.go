package examples

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/source"
	"github.com/capz-guard/capz-guard/test/cluster"
)

// Answer is what capz-guard said to one request.
type Answer struct {
	Warnings []string
	Denial   string
}

// Server takes one request, of which old is nil for a CREATE and object for a DELETE. It returns once the
// webhook can see what the request stored.
type Server func(old, object *cluster.Object) Answer

// NewServer returns a server that holds nothing, and the prefix of the namespaces that it has set aside.
type NewServer func(*testing.T, *Rule) (server Server, prefix string)

// Check requires of the webhook the verdicts that check --admission predicts, and a warning on the
// request that the rule is for if it is quiet on CREATE.
func (r *Rule) Check(t *testing.T, newServer NewServer) {
	onDelete := report.Warn
	if r.Basis == policy.Certain {
		onDelete = report.Deny
	}
	for _, example := range []struct {
		name     string
		objects  []*cluster.Object
		onDelete string
	}{{"bad", r.Bad, onDelete}, {"good", r.Good, ""}} {
		t.Run(example.name, func(t *testing.T) {
			predicted := r.predict(t, example.objects)
			if example.name == "good" && predicted != "" {
				t.Fatalf("check --admission gives %q", predicted)
			}
			if r.beyondAdmission() || r.CheckOnly() && !slices.ContainsFunc(example.objects, hasTopology) {
				predicted = ""
			}
			s := r.begin(t, newServer)
			created := s.create(example.objects)
			s.want("CREATE", predicted)

			switch {
			case r.CheckOnly(), r.beyondAdmission():
			case r.RunsOn(policy.Delete):
				s.send(created[len(created)-1], nil)
				s.want("DELETE", example.onDelete)
			case example.name == "bad" && predicted == "":
				s = r.begin(t, newServer)
				s.change(r.Before, r.After)
				s.want("UPDATE", report.Warn)
			}
		})
	}
}

// predict returns the gravest verdict of check --admission.
func (r *Rule) predict(t *testing.T, objects []*cluster.Object) (verdict string) {
	t.Helper()
	var text []byte
	for _, o := range objects {
		document, err := yaml.Marshal(o.Object)
		if err != nil {
			t.Fatal(err)
		}
		text = fmt.Appendf(text, "---\n%s", document)
	}
	in := check.Input{Files: []source.File{source.NewFile("example.yaml", text)}}
	result, err := check.Load(in).Judge(t.Context(), r.Engine, check.Options{Admission: true})
	if err != nil {
		t.Fatal(err)
	}
	predicted := result.Report()
	if len(predicted.Errors) > 0 {
		t.Fatalf("check --admission failed: %v", predicted.Errors)
	}
	for _, f := range predicted.Findings {
		if f.Rule == r.ID {
			verdict = gravest(verdict, f.Action)
		}
	}
	return verdict
}

func gravest(a, b string) string {
	if a == report.Deny || b == "" {
		return a
	}
	return b
}

// requests sends objects to one server, and keeps the gravest verdict of one rule.
type requests struct {
	t       *testing.T
	server  Server
	rule    *Rule
	prefix  string
	verdict string
	said    []string
}

func (r *Rule) begin(t *testing.T, newServer NewServer) *requests {
	s := &requests{t: t, rule: r}
	s.server, s.prefix = newServer(t, r)
	return s
}

func (s *requests) send(old, object *cluster.Object) {
	answer, tag := s.server(old, object), "["+s.rule.ID+"]"
	s.said = append(s.said, fmt.Sprintf("%s: %q", name(cmp.Or(object, old)), answer))
	switch {
	case strings.Contains(answer.Denial, tag):
		s.verdict = report.Deny
	case answer.Denial != "":
		s.t.Fatalf("%s is refused, but not by the rule: %s", name(cmp.Or(object, old)), answer.Denial)
	case strings.Contains(strings.Join(answer.Warnings, "\n"), tag):
		s.verdict = gravest(s.verdict, report.Warn)
	}
}

func name(o *cluster.Object) string { return o.GetKind() + " " + o.GetNamespace() + "/" + o.GetName() }

// create returns the objects as they were sent.
func (s *requests) create(objects []*cluster.Object) []*cluster.Object {
	objects = s.rule.apart(objects, s.prefix)
	for _, o := range objects {
		s.send(nil, o)
	}
	return objects
}

// change stores one manifest and turns it into another. Only the change counts.
func (s *requests) change(from, to []*cluster.Object) {
	stored := map[string]*cluster.Object{}
	for _, o := range s.create(from) {
		stored[name(o)] = o
	}
	s.verdict = ""
	for _, o := range s.rule.apart(to, s.prefix) {
		s.send(stored[name(o)], o)
	}
}

// want checks the requests since it was last called.
func (s *requests) want(operation, verdict string) {
	s.t.Helper()
	if s.verdict != verdict {
		s.t.Errorf("on %s the webhook gives %q, want %q:\n%s", operation, s.verdict, verdict, strings.Join(s.said, "\n"))
	}
	s.verdict, s.said = "", nil
}
