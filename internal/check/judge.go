package check

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/graph"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/report"
	"github.com/capz-guard/capz-guard/internal/schema"
)

// Options says how to judge.
type Options struct {
	// Complete says that nothing exists beyond the input.
	Complete bool
	// Admission predicts the webhook. Its fills then change the objects of the set.
	Admission bool
	// Progress, if set, is called after each object, from several goroutines at once.
	Progress func(done, total int)
}

// Stage returns how much of the world the options take to be in view.
func (o Options) Stage() engine.Stage {
	switch {
	case o.Admission:
		return engine.Admission
	case o.Complete:
		return engine.Complete
	default:
		return engine.Check
	}
}

// Finding is a finding with its place in the files.
type Finding struct {
	engine.Finding
	// Entry holds the finding's object or, where that is in no file, the object whose change brought it about.
	Entry *Entry
}

// Result is the verdict on a set.
type Result struct {
	Set *Set
	// Findings are in the order of the entries.
	Findings []Finding
	// Excepted are those that an exception lets pass.
	Excepted []Finding
	// Errors are the rules that gave no answer, and the namespaces whose settings are not known.
	Errors []report.Message
}

// Judge runs the rules on each entry, on every core. It fails only when ctx ends.
func (s *Set) Judge(ctx context.Context, e *engine.Engine, o Options) (*Result, error) {
	if o.Admission {
		s.Fill(ctx, e)
	}
	return s.JudgeEach(ctx, e, o, func(entry *Entry) engine.Result { return e.Judge(ctx, entry.Graph, entry.Object, o.Stage()) })
}

// JudgeEach gathers what judge says of each entry, on every core.
func (s *Set) JudgeEach(ctx context.Context, e *engine.Engine, o Options, judge func(*Entry) engine.Result) (*Result, error) {
	r := &Result{Set: s, Errors: slices.Clone(s.fillErrors)}
	results := make([]engine.Result, len(s.Entries))
	var done atomic.Int64
	parallel(len(s.Entries), func(i int) {
		if entry := s.Entries[i]; ctx.Err() == nil && entry.Object.Kind.Judged() {
			results[i] = judge(entry)
		}
		if o.Progress != nil {
			o.Progress(int(done.Add(1)), len(s.Entries))
		}
	})
	r.collect(results)
	r.weighDoubts(o)
	r.requireNamespaces(e)
	r.noteUnlabelled(e)
	return r, ctx.Err()
}

// collect puts each finding with the entry that holds its object, once.
func (r *Result) collect(results []engine.Result) {
	type identity struct {
		object          *graph.Object
		rule, key, path string
	}
	seen := map[identity]bool{}
	holders := make(map[*graph.Object]*Entry, len(results))
	for _, entry := range r.Set.Entries {
		holders[entry.Object] = entry
	}
	for i, result := range results {
		for _, f := range slices.Concat(result.Findings, result.Excepted) {
			id := identity{f.Object, f.Rule, f.Key, f.Path.String()}
			if seen[id] {
				continue
			}
			seen[id] = true
			entry := holders[f.Object]
			if entry == nil {
				entry = r.Set.Entries[i]
			}
			if f.Exception != "" {
				r.Excepted = append(r.Excepted, Finding{f, entry})
			} else {
				r.Findings = append(r.Findings, Finding{f, entry})
			}
		}
		r.Errors = append(r.Errors, r.Set.Entries[i].messages(result.Errors)...)
	}
}

// Add takes in the verdict on an entry of another set, such as one that a change deletes.
func (r *Result) Add(entry *Entry, result engine.Result) {
	for _, f := range result.Findings {
		r.Findings = append(r.Findings, Finding{f, entry})
	}
	r.Errors = append(r.Errors, entry.messages(result.Errors)...)
}

func (e *Entry) messages(errs []engine.RuleError) (messages []report.Message) {
	for _, err := range errs {
		messages = append(messages, e.Origin.Place(nil).Message(e.Root.Redact(err.Error())))
	}
	return messages
}

// Fill does to each new object what the mutating webhook would.
func (s *Set) Fill(ctx context.Context, e *engine.Engine) {
	errs := make([][]engine.RuleError, len(s.Entries))
	var changed atomic.Bool
	parallel(len(s.Entries), func(i int) {
		entry := s.Entries[i]
		if entry.Object.Kind.Use != schema.Admitted || entry.Stored != nil {
			return
		}
		var fills []engine.Fill
		if fills, errs[i] = e.Fill(ctx, entry.Graph, engine.Request{Operation: policy.Create, Object: entry.Object}); len(fills) > 0 {
			entry.Object = withFills(entry.Object, fills)
			changed.Store(true)
		}
	})
	for i, entry := range s.Entries {
		s.fillErrors = append(s.fillErrors, entry.messages(errs[i])...)
	}
	if changed.Load() {
		s.Arrange()
	}
}

func withFills(o *graph.Object, fills []engine.Fill) *graph.Object {
	content := o.Unmasked()
	for _, fill := range fills {
		fill.Apply(content)
	}
	return graph.NewObject(content, o.Options)
}
