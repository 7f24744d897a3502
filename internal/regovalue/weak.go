package regovalue

import (
	"sync/atomic"
	"weak"

	"github.com/open-policy-agent/opa/v1/ast"
)

// untilCollected holds a value until the next garbage collection, or for as long as anything else does.
type untilCollected struct {
	pointer atomic.Pointer[weak.Pointer[ast.Term]]
}

func (u *untilCollected) get() *ast.Term {
	if known := u.pointer.Load(); known != nil {
		return known.Value()
	}
	return nil
}

func (u *untilCollected) set(t *ast.Term) { u.pointer.Store(new(weak.Make(t))) }
