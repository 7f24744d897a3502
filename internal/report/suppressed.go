package report

import (
	"slices"

	"github.com/capz-guard/capz-guard/internal/settings"
)

// Suppressed is a finding that exceptions let pass. It fails nothing.
type Suppressed struct {
	Finding
	// Exceptions has the place and, as its message, the reason of each.
	Exceptions []Message `json:"exceptions"`
}

// Suppress adds a finding that the exceptions let pass.
func (r *Report) Suppress(f Finding, exceptions []*settings.Exception) {
	s := Suppressed{Finding: f}
	for _, e := range exceptions {
		s.Exceptions = append(s.Exceptions, Message(e.Note(e.Reason)))
	}
	r.Suppressed = append(r.Suppressed, s)
}

// Uses reports whether the exception has suppressed a finding.
func (r *Report) Uses(e *settings.Exception) bool {
	return slices.ContainsFunc(r.Suppressed, func(s Suppressed) bool { return slices.Contains(s.Exceptions, Message(e.Note(e.Reason))) })
}
