package engine

import (
	"errors"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/redact"
)

// redacted takes out of a rule's answer the credentials that it has quoted. Every output gets its words from here.
func (ev *evaluation) redacted(rule *policy.Rule, t target, findings []Finding, err error) ([]Finding, error) {
	if len(findings) == 0 && (err == nil || errors.Is(err, errDeadline)) {
		return nil, err
	}
	seen := []any{t.object.Unmasked()}
	if rule.Custom { // which may quote anything that it gets
		if q := ev.request; q != nil && q.Old != nil {
			seen = append(seen, q.Old.Unmasked())
		}
	}
	if rule.Custom && rule.Reads.Parts.CrossObject() {
		for _, o := range t.context.Related() {
			seen = append(seen, o.Unmasked())
		}
	}
	filter := redact.NewFilter(seen...)
	for i, f := range findings {
		findings[i].Message, findings[i].Fix, findings[i].Path = filter.Text(f.Message), filter.Text(f.Fix), filter.Path(f.Path)
	}
	if err != nil && !errors.Is(err, errDeadline) && filter.Text(err.Error()) != err.Error() {
		err = errors.New(filter.Text(err.Error()))
	}
	return findings, err
}
