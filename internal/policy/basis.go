package policy

import (
	"fmt"
	"slices"

	"github.com/capz-guard/capz-guard/internal/suggest"
)

// Basis says how sure a finding is.
type Basis string

// The bases, from the surest down.
const (
	Certain Basis = "certain"
	Related Basis = "related"
	Absent  Basis = "absent"
	Likely  Basis = "likely"
)

func bases() []string {
	return []string{string(Certain), string(Related), string(Absent), string(Likely)}
}

// Check returns an error for a basis that does not exist.
func (b Basis) Check() error {
	if slices.Contains(bases(), string(b)) {
		return nil
	}
	return fmt.Errorf("unknown basis %q%s", b, suggest.HintOrList(string(b), bases()))
}
