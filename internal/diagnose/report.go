package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/duration"
)

// The verdicts.
const (
	Healthy = "healthy"
	Waiting = "waiting"
	// Stuck comes with causes.
	Stuck = "stuck"
	// Unknown is stuck past a limit, with no cause in view.
	Unknown = "unknown"
)

// Report is the diagnosis of some clusters. Its JSON is a public format.
type Report struct {
	Now      time.Time   `json:"now"`
	Clusters []Diagnosis `json:"clusters"`
	Notes    []string    `json:"notes,omitempty"`
	Errors   []string    `json:"errors,omitempty"`

	snapshot *Snapshot
	clusters []*cluster // in the order of Clusters
	history  map[key][]event
}

// Diagnosis is the verdict on one cluster.
type Diagnosis struct {
	Name      string  `json:"name"`
	Namespace string  `json:"namespace"`
	Verdict   string  `json:"verdict"`
	Causes    []Cause `json:"causes"`
	Stages    []Stage `json:"stages"`
	// Waits are given where there is no cause, the overdue first.
	Waits []Wait   `json:"waits,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Missing says what the input lacks, and Collect what to look at next.
	Missing []string `json:"missing,omitempty"`
	Collect []string `json:"collect,omitempty"`

	// quoted is the whole text of the evidence.
	quoted []string
}

// Object names an object.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (o Object) String() string { return o.Kind + "/" + o.Name }

// Cause is one root cause, on the object that shows it first-hand.
type Cause struct {
	Rule     string   `json:"rule"`
	Stage    string   `json:"stage"`
	Object   Object   `json:"object"`
	Message  string   `json:"message"`
	Evidence []string `json:"evidence"`
	Fix      string   `json:"fix"`
	// Others show the same cause.
	Others       []Object      `json:"others,omitempty"`
	Consequences []Consequence `json:"consequences,omitempty"`
	Findings     []Finding     `json:"findings,omitempty"`
}

// Consequence is a cause that only follows from another.
type Consequence struct {
	Rule    string   `json:"rule"`
	Objects []Object `json:"objects"`
}

// Stage is one line of the checklist. Its state is ok, waiting, failed or pending.
type Stage struct {
	Name  string `json:"name"`
	State string `json:"state"`
}

// Wait is something that has yet to happen.
type Wait struct {
	Stage        string   `json:"stage"`
	Object       Object   `json:"object"`
	For          string   `json:"for"`
	Seconds      int64    `json:"seconds"`
	LimitSeconds int64    `json:"limitSeconds"`
	Evidence     []string `json:"evidence,omitempty"`
	Others       []Object `json:"others,omitempty"`
}

// Stuck reports whether any cluster is stuck, for a known reason or not.
func (r *Report) Stuck() bool {
	return slices.ContainsFunc(r.Clusters, func(d Diagnosis) bool { return d.Verdict == Stuck || d.Verdict == Unknown })
}

var (
	errUndefined  = errors.New("data.verdict.result is undefined")
	errIncomplete = errors.New("a finding needs a message, and a signal or the id of an object")
)

// decision is data.verdict.result. It names objects by id.
type decision struct {
	Verdict          string
	Causes, Notes    []finding
	Waits            []finding
	Stages           []Stage
	Missing, Collect []string
}

// finding is a cause's, or a wait.
type finding struct {
	Cause, Stage, Object, Message, Fix string
	Signal                             *signal
	Evidence, Others                   []string
	Consequences                       map[string][]string
	Age, Limit                         int64
}

func (d *Diagnoser) describe(c *cluster, in *input, decided *decision) Diagnosis {
	filter := sync.OnceValue(c.filter)
	shown := func(text string) string { return clip(filter().Text(text)) }
	name := func(id string) Object {
		return Object{in.Objects[id].Kind, in.Objects[id].Namespace, in.Objects[id].Name}
	}
	names := func(ids []string) (objects []Object) {
		for _, id := range ids {
			objects = append(objects, name(id))
		}
		return objects
	}
	root := name(in.Cluster)
	out := Diagnosis{
		Name: root.Name, Namespace: root.Namespace, Verdict: decided.Verdict, Causes: []Cause{},
		Stages: decided.Stages, Missing: decided.Missing, Collect: decided.Collect,
	}
	evidence := func(f finding) []string {
		lines := []string{}
		if f.Signal != nil && in.Objects[f.Signal.Object] != nil {
			lines, out.quoted = append(lines, shown(f.Signal.quote(name(f.Signal.Object)))), append(out.quoted, f.Signal.Message)
		}
		for _, line := range f.Evidence {
			lines, out.quoted = append(lines, shown(line)), append(out.quoted, line)
		}
		return lines
	}
	for _, f := range decided.Causes {
		cause := Cause{
			Rule: f.Cause, Stage: f.Stage, Object: name(f.Object), Message: shown(f.Message), Evidence: evidence(f),
			Fix: clip(cmp.Or(f.Fix, d.byID[f.Cause].Fix)), Others: names(f.Others),
		}
		for rule, ids := range f.Consequences {
			cause.Consequences = append(cause.Consequences, Consequence{rule, names(ids)})
		}
		slices.SortFunc(cause.Consequences, func(a, b Consequence) int { return strings.Compare(a.Rule, b.Rule) })
		out.Causes = append(out.Causes, cause)
	}
	for _, f := range decided.Waits {
		out.Waits = append(out.Waits, Wait{f.Stage, name(f.Object), shown(f.Message), f.Age, f.Limit, evidence(f), names(f.Others)})
	}
	for _, f := range decided.Notes {
		out.Notes = append(out.Notes, strings.Join(append([]string{fmt.Sprintf("[%s] %s", f.Cause, shown(f.Message))}, evidence(f)...), " "))
	}
	return out
}

// quote says where the signal stands, and what it says.
func (s *signal) quote(on Object) string {
	where := s.Source
	switch {
	case s.Source == "condition":
		where = fmt.Sprintf("%s=%s", s.Type, s.Status)
	case s.Gone != "":
		where = "Event of the deleted " + s.Gone
	case s.Source == fromEvent:
		where = "Event"
	}
	if s.Reason != "" {
		where += " (" + s.Reason + ")"
	}
	if s.Source == "condition" {
		where += " for " + human(s.Age)
	} else if s.Age > 0 && s.Source != "failureMessage" {
		where += " " + human(s.Age) + " ago"
	}
	codes := slices.DeleteFunc(slices.Clone(s.Azure.Codes), func(code string) bool { return code == s.Reason || strings.Contains(s.Azure.Sentence, code) })
	parts := []string{on.String() + ", " + where, strings.Join(codes, ", "), s.Azure.Sentence}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

func human(seconds int64) string { return duration.HumanDuration(time.Duration(seconds) * time.Second) }

// clip makes text one line of bounded length, without control characters.
func clip(text string) string {
	return shorten(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsGraphic(r) }), " "), 700)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-3], "") + "..."
}
