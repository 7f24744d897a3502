package regovm

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
)

// Write returns the text of a program: a line for each table under data.facts, and one for each function of a plan
// that has been read from JSON.
func Write(plan *ir.Policy, facts ast.Object) (string, error) {
	var lines []string
	facts.Foreach(func(name, table *ast.Term) {
		lines = append(lines, tablePrefix+string(name.Value.(ast.String))+"\t"+writeConstant(table)+"\n")
	})
	var errs []error
	readsInput := map[string]bool{} // the planner lists a function after those that it calls
	for _, f := range plan.Funcs.Funcs {
		w := writer{
			plan: plan, readsInput: readsInput, name: f.Name, constants: map[string]operand{}, locals: map[ir.Local]operand{ir.Input: inputLocal, ir.Data: dataLocal},
			only: onlyValue(f), tested: tested(f), copies: map[ir.Local]operand{},
		}
		var parameters []string
		for _, parameter := range f.Params[2:] {
			parameters = append(parameters, strconv.Itoa(int(w.local(parameter))))
		}
		readsInput[f.Name] = false
		blocks := w.blocks(f.Blocks)
		constants := slices.SortedFunc(maps.Keys(w.constants), func(a, b string) int { return int(w.constants[b] - w.constants[a]) })
		lines = append(lines, fmt.Sprintf("%s\t[%d,%t,[%s],[%s]%s]\n", pathOf(f.Name), len(w.locals), !readsInput[f.Name],
			strings.Join(parameters, ","), strings.Join(constants, ","), blocks))
		errs = append(errs, w.err)
	}
	slices.Sort(lines)
	return strings.Join(lines, ""), errors.Join(errs...)
}

func pathOf(function string) string { return strings.TrimPrefix(function, "g0.") }

func writeConstant(t *ast.Term) string {
	var items []string
	add := func(item *ast.Term) { items = append(items, writeConstant(item)) }
	switch value := t.Value.(type) {
	case *ast.Array:
		items = []string{`"a"`}
		value.Foreach(add)
	case ast.Set:
		items = []string{`"s"`}
		value.Foreach(add)
	case ast.Object:
		items = []string{`"o"`}
		value.Foreach(func(key, item *ast.Term) { add(key); add(item) })
	case ast.String:
		return quoted(string(value))
	default:
		return value.String()
	}
	return "[" + strings.Join(items, ",") + "]"
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // it takes any string
	return string(data)
}

// writer writes one function.
type writer struct {
	plan       *ir.Policy
	name       string
	readsInput map[string]bool
	constants  map[string]operand
	locals     map[ir.Local]operand
	only       bool
	tested     map[ir.Local]bool
	// A local that would only be a copy is left out. copies holds what stands for it in the rest of its block.
	copies map[ir.Local]operand
	err    error
}

func (w *writer) local(l ir.Local) operand {
	if original, isCopy := w.copies[l]; isCopy {
		return original
	}
	if _, known := w.locals[l]; !known {
		w.locals[l] = operand(len(w.locals)) //nolint:gosec // a function has few
	}
	w.readsInput[w.name] = w.readsInput[w.name] || l == ir.Input
	return w.locals[l]
}

func (w *writer) constant(t *ast.Term) operand {
	text := writeConstant(t)
	if _, known := w.constants[text]; !known {
		w.constants[text] = ^operand(len(w.constants)) //nolint:gosec // a function has few
	}
	return w.constants[text]
}

// valueOf returns an operand's value, where it is no local or one of those that are known.
func (w *writer) valueOf(o ir.Operand, known map[ir.Local]*ast.Term) *ast.Term {
	switch value := o.Value.(type) {
	case *ir.Bool:
		return ast.BooleanTerm(bool(*value))
	case *ir.StringIndex:
		return ast.StringTerm(w.plan.Static.Strings[*value].Value)
	}
	return known[*o.Value.(*ir.Local)]
}

func (w *writer) operand(o ir.Operand) operand {
	if l, isLocal := o.Value.(*ir.Local); isLocal {
		return w.local(*l)
	}
	return w.constant(w.valueOf(o, nil))
}

func (w *writer) blocks(blocks []*ir.Block) (text string) {
	for _, block := range blocks {
		text += ",[" + strings.Join(w.block(block.Stmts), ",") + "]"
	}
	return text
}

func (w *writer) block(rest []ir.Stmt) (statements []string) {
	defer func(outer map[ir.Local]operand) { w.copies = outer }(maps.Clone(w.copies))
	for len(rest) > 0 {
		var target ir.Local
		var value operand
		settled := true
		if constant, local, length := w.literal(rest); length > 0 {
			target, value, rest = local, w.constant(constant), rest[length:]
		} else if copied, isCopy := rest[0].(*ir.AssignVarStmt); isCopy {
			target, value, rest = copied.Target, w.operand(copied.Source), rest[1:]
			source, isLocal := copied.Source.Value.(*ir.Local)
			settled = !isLocal || !changes(rest, *source)
		} else {
			statements, rest = append(statements, "["+w.statement(rest[0])+"]"), rest[1:]
			continue
		}
		if !settled || w.tested[target] || changes(rest, target) || endsBlock(rest) {
			statements = append(statements, "["+emit(opAssign, "", w.local(target), value)+"]")
		} else {
			w.copies[target] = value
		}
	}
	return statements
}

// literal folds the statements at the start of a list that build a constant, or the constant start of a collection.
// It returns how many they are.
func (w *writer) literal(statements []ir.Stmt) (value *ast.Term, target ir.Local, length int) {
	switch s := statements[0].(type) {
	case *ir.MakeNullStmt:
		return ast.NullTerm(), s.Target, 1
	case *ir.MakeNumberIntStmt:
		return ast.IntNumberTerm(int(s.Value)), s.Target, 1
	case *ir.MakeNumberRefStmt:
		return ast.NewTerm(ast.Number(w.plan.Static.Strings[s.Index].Value)), s.Target, 1
	case *ir.MakeArrayStmt:
		value, target = ast.ArrayTerm(), s.Target
	case *ir.MakeSetStmt:
		value, target = ast.SetTerm(), s.Target
	case *ir.MakeObjectStmt:
		value, target = ast.ObjectTerm(), s.Target
	default:
		return nil, 0, 0
	}
	parts := map[ir.Local]*ast.Term{}
	for length, next := 1, 1; ; {
		if next == len(statements) {
			return value, target, length
		}
		if part, local, n := w.literal(statements[next:]); n > 0 {
			parts[local], next = part, next+n
		} else if w.extend(value, target, statements[next], parts) {
			length, next = next+1, next+1
		} else {
			return value, target, length
		}
	}
}

// extend adds to a collection what a statement would, if that is a constant.
func (w *writer) extend(collection *ast.Term, target ir.Local, statement ir.Stmt, parts map[ir.Local]*ast.Term) bool {
	switch s := statement.(type) {
	case *ir.ArrayAppendStmt:
		if item := w.valueOf(s.Value, parts); s.Array == target && item != nil {
			collection.Value = collection.Value.(*ast.Array).Append(item)
			return true
		}
	case *ir.SetAddStmt:
		if item := w.valueOf(s.Value, parts); s.Set == target && item != nil {
			collection.Value.(ast.Set).Add(item)
			return true
		}
	case *ir.ObjectInsertStmt:
		if key, item := w.valueOf(s.Key, parts), w.valueOf(s.Value, parts); s.Object == target && key != nil && item != nil {
			collection.Value.(ast.Object).Insert(key, item)
			return true
		}
	}
	return false
}

func emit(op opcode, name string, operands ...operand) string {
	text := quoted(string(op) + name)
	for _, o := range operands {
		text += "," + strconv.Itoa(int(o))
	}
	return text
}

func (w *writer) statement(statement ir.Stmt) string { //nolint:gocyclo,cyclop // one case for each statement
	switch s := statement.(type) {
	case *ir.AssignIntStmt:
		return emit(opAssign, "", w.local(s.Target), w.constant(ast.IntNumberTerm(int(s.Value))))
	case *ir.AssignVarOnceStmt:
		if w.only && isTrue(s.Source) {
			return emit(opReturn, "", w.operand(s.Source))
		}
		return emit(opAssignOnce, "", w.local(s.Target), w.operand(s.Source))
	case *ir.ResetLocalStmt:
		return emit(opReset, "", w.local(s.Target))
	case *ir.DotStmt:
		return emit(opDot, "", w.local(s.Target), w.operand(s.Source), w.operand(s.Key))
	case *ir.LenStmt:
		return emit(opLen, "", w.local(s.Target), w.operand(s.Source))
	case *ir.CallStmt:
		return w.call(s)
	case *ir.ArrayAppendStmt:
		return emit(opAppend, "", w.local(s.Array), w.operand(s.Value))
	case *ir.SetAddStmt:
		return emit(opAdd, "", w.local(s.Set), w.operand(s.Value))
	case *ir.ObjectInsertStmt:
		return emit(opInsert, "", w.local(s.Object), w.operand(s.Key), w.operand(s.Value))
	case *ir.ObjectInsertOnceStmt:
		return emit(opInsertOnce, "", w.local(s.Object), w.operand(s.Key), w.operand(s.Value))
	case *ir.EqualStmt:
		return emit(opEqual, "", w.operand(s.A), w.operand(s.B))
	case *ir.NotEqualStmt:
		return emit(opNotEqual, "", w.operand(s.A), w.operand(s.B))
	case *ir.IsDefinedStmt:
		return emit(opDefined, "", w.local(s.Source))
	case *ir.IsUndefinedStmt:
		return emit(opUndefined, "", w.local(s.Source))
	case *ir.IsArrayStmt:
		return emit(opIsArray, "", w.operand(s.Source))
	case *ir.IsObjectStmt:
		return emit(opIsObject, "", w.operand(s.Source))
	case *ir.IsSetStmt:
		return emit(opIsSet, "", w.operand(s.Source))
	case *ir.ScanStmt:
		return emit(opScan, "", w.local(s.Source), w.local(s.Key), w.local(s.Value)) + w.blocks([]*ir.Block{s.Block})
	case *ir.NotStmt:
		return emit(opNot, "") + w.blocks([]*ir.Block{s.Block})
	case *ir.BlockStmt:
		return emit(opBlocks, "") + w.blocks(s.Blocks)
	case *ir.BreakStmt:
		return emit(opBreak, "", operand(s.Index)) //nolint:gosec // blocks nest a few deep
	case *ir.ReturnLocalStmt:
		return emit(opReturn, "", w.local(s.Source))
	case *ir.NopStmt:
		return emit(opBlocks, "")
	}
	where := statement.GetLocation()
	w.err = fmt.Errorf("%s:%d: a built-in rule cannot use `with`, or a package as a value (%T)", w.plan.Static.Files[where.File].Value, where.Row, statement)
	return ""
}

func (w *writer) call(s *ir.CallStmt) string {
	op, arguments := opBuiltin, s.Args
	if builtin := ast.BuiltinMap[s.Func]; builtin == nil {
		op, arguments = opCall, s.Args[2:] // the machine knows the input and the data
		reads, known := w.readsInput[s.Func]
		w.readsInput[w.name] = w.readsInput[w.name] || reads || !known
	} else if builtin.Relation {
		op = opRelation
	}
	operands := []operand{w.local(s.Result)}
	for _, argument := range arguments {
		operands = append(operands, w.operand(argument))
	}
	return emit(op, pathOf(s.Func), operands...)
}
