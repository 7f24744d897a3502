package regovm

import (
	"reflect"

	"github.com/open-policy-agent/opa/v1/ir"
)

// onlyValue reports whether each body of a function gives true. The first that holds then settles it, as in the interpreter.
func onlyValue(f *ir.Func) bool {
	found, all := false, true
	_ = ir.Walk(visitor(func(statement any) {
		if assign, ok := statement.(*ir.AssignVarOnceStmt); ok && assign.Target != f.Return {
			found, all = true, all && isTrue(assign.Source)
		}
	}), f)
	return found && all
}

// tested returns the locals of which a function asks whether they are set.
func tested(f *ir.Func) map[ir.Local]bool {
	locals := map[ir.Local]bool{}
	_ = ir.Walk(visitor(func(statement any) {
		switch s := statement.(type) {
		case *ir.IsDefinedStmt:
			locals[s.Source] = true
		case *ir.IsUndefinedStmt:
			locals[s.Source] = true
		}
	}), f)
	return locals
}

// changes reports whether any of the statements sets the local, or adds to what it holds.
func changes(statements []ir.Stmt, local ir.Local) (found bool) {
	_ = ir.Walk(visitor(func(statement any) {
		switch s := statement.(type) {
		case *ir.ScanStmt:
			found = found || s.Key == local || s.Value == local
		case ir.Stmt:
			for _, name := range []string{"Target", "Result", "Array", "Set", "Object"} {
				field := reflect.ValueOf(s).Elem().FieldByName(name)
				found = found || field.IsValid() && field.Interface() == local
			}
		}
	}), &ir.Block{Stmts: statements})
	return found
}

// endsBlock reports whether nothing more is done in a block, so that what has just been set is for the one around it.
func endsBlock(rest []ir.Stmt) bool {
	if len(rest) == 0 {
		return true
	}
	_, leaves := rest[0].(*ir.BreakStmt)
	return leaves
}

func isTrue(o ir.Operand) bool {
	value, isBool := o.Value.(*ir.Bool)
	return isBool && bool(*value)
}

type visitor func(any)

func (visitor) Before(any) {}
func (visitor) After(any)  {}

func (v visitor) Visit(node any) (ir.Visitor, error) {
	v(node)
	return v, nil
}
