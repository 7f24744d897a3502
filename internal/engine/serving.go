package engine

import (
	"slices"
	"time"

	"github.com/capz-guard/capz-guard/internal/schema"
)

// WithRuleTimeout returns the same engine with a deadline for each rule of at most the limit, and whether that is shorter.
func (e *Engine) WithRuleTimeout(limit time.Duration) (*Engine, bool) {
	limited := *e
	limited.timeout = min(e.timeout, limit)
	return &limited, limit < e.timeout
}

// MayFill reports whether any rule could fill a new object of the kind.
func (e *Engine) MayFill(kind *schema.Kind) bool {
	return slices.ContainsFunc(e.byKind[kind], mayFill)
}

// CrossObject reports whether the rule with that id reads objects besides the one that it judges.
func (e *Engine) CrossObject(id string) bool { return e.rules[id].Reads.Parts.CrossObject() }

// AsksAzure reports whether an evaluation may have to wait for facts about Azure.
func (e *Engine) AsksAzure() bool { return e.options.Azure != nil }
