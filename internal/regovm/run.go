package regovm

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/capz-guard/capz-guard/internal/regovalue"
)

// ErrUndecided is a failure of a builtin, a conflict between values, or a rule that the program lacks.
// The planner's code does not stop at the same places as the interpreter, which alone knows whether it counts.
var ErrUndecided = errors.New("the compiled rule has no answer")

// Memory holds the values of rules for one input. It is not safe for concurrent use.
type Memory struct{ values map[*function]*ast.Term }

// Forget makes it fit for another input, and keeps its room.
func (m *Memory) Forget() { clear(m.values) }

// Query is one evaluation.
type Query struct {
	Input  *ast.Term
	Memory *Memory
	Cancel topdown.Cancel
	// Lenient gives a builtin no answer where it would fail.
	Lenient bool
}

// What running a block gives: how many blocks around it are left too, or one of these.
const (
	completed = -1
	returned  = 1 << 20
	aborted   = 1 << 21
)

type machine struct {
	Query
	program *Program
	stack   []*ast.Term
	err     error

	// result is what a function or a builtin has just given, and results what a relation has.
	result       *ast.Term
	results      []*ast.Term
	keep, gather func(*ast.Term) error
	builtins     topdown.BuiltinContext
}

var machines = sync.Pool{New: func() any {
	m := &machine{stack: make([]*ast.Term, 0, 2048), builtins: topdown.BuiltinContext{Metrics: metrics.NoOp()}}
	m.keep = func(t *ast.Term) error { m.result = t; return nil }
	m.gather = func(t *ast.Term) error { m.results = append(m.results, t); return nil }
	return m
}}

// Eval returns the value of the rule at a path such as data.lib.vm, or nil where that is undefined.
func (p *Program) Eval(ctx context.Context, path string, q Query) (ast.Value, error) {
	f := p.functions[path]
	if f == nil {
		return nil, ErrUndecided
	}
	m := machines.Get().(*machine)
	defer machines.Put(m)
	if q.Memory == nil {
		q.Memory = &Memory{}
	}
	m.Query, m.program, m.err, m.builtins.Context, m.builtins.Cancel = q, p, nil, ctx, q.Cancel
	value := m.rule(f)
	err := m.err
	m.Query, m.result, m.builtins.Context = Query{}, nil, nil
	if value == nil || err != nil {
		return nil, err
	}
	return value.Value, nil
}

// rule returns the value of a function that takes no arguments, which is worked out once.
func (m *machine) rule(f *function) *ast.Term {
	if value := f.value.Load(); value != nil {
		return *value
	}
	value, known := m.Memory.values[f]
	if known {
		return value
	}
	switch value = m.call(f, nil, nil, nil); {
	case m.err != nil:
	case f.fixed:
		kept := value
		f.value.Store(&kept)
	case m.Memory.values == nil:
		m.Memory.values = map[*function]*ast.Term{f: value}
	default:
		m.Memory.values[f] = value
	}
	return value
}

// push takes room for n values from the stack. A stack that grows leaves the frames below it where they are.
func (m *machine) push(n int) []*ast.Term {
	start := len(m.stack)
	if start+n > cap(m.stack) {
		m.stack = make([]*ast.Term, start, 2*(start+n))
	}
	m.stack = m.stack[:start+n]
	return m.stack[start : start+n : start+n]
}

func (m *machine) pop(frame []*ast.Term) {
	clear(frame)
	m.stack = m.stack[:len(m.stack)-len(frame)]
}

func (m *machine) call(f *function, arguments []operand, locals, constants []*ast.Term) *ast.Term {
	f.once.Do(func() { m.program.link(f) })
	frame := m.push(f.locals)
	frame[inputLocal], frame[dataLocal] = m.Input, m.program.data
	for i, argument := range arguments {
		frame[f.parameters[i]] = read(argument, locals, constants)
	}
	var value *ast.Term
	for _, block := range f.blocks {
		if left := m.run(block, frame, f.constants); left > returned/2 {
			value = m.result
			break
		}
	}
	if m.pop(frame); m.err != nil {
		return nil
	}
	return value
}

func read(o operand, locals, constants []*ast.Term) *ast.Term {
	if o < 0 {
		return constants[^o]
	}
	return locals[o]
}

func (m *machine) abort(err error) int {
	m.err = err
	return aborted
}

// run runs a block until a statement is undefined.
func (m *machine) run(block []instruction, locals, constants []*ast.Term) int { //nolint:gocyclo,cyclop // one case for each opcode
	for i := range block {
		in, holds := &block[i], true
		switch in.op {
		case opAssign:
			locals[in.a] = read(in.b, locals, constants)
		case opAssignOnce:
			value := read(in.b, locals, constants)
			if old := locals[in.a]; old != nil && !regovalue.Equal(old, value) {
				return m.abort(ErrUndecided)
			}
			locals[in.a] = value
		case opReset:
			locals[in.a] = nil
		case opDot:
			locals[in.a] = m.dot(read(in.b, locals, constants), read(in.c, locals, constants))
			holds = locals[in.a] != nil
		case opLen:
			locals[in.a] = cmp.Or(length(read(in.b, locals, constants)), ast.InternedTerm(0))
		case opCall, opBuiltin, opRelation:
			if locals[in.a] = m.invoke(in, locals, constants); m.err != nil {
				return aborted
			}
			holds = locals[in.a] != nil
		case opAppend:
			array := own(&locals[in.a])
			array.Value = array.Value.(*ast.Array).Append(read(in.b, locals, constants))
		case opAdd:
			own(&locals[in.a]).Value.(ast.Set).Add(regovalue.Expand(read(in.b, locals, constants)))
		case opInsert, opInsertOnce:
			key, value := read(in.b, locals, constants), read(in.c, locals, constants)
			old := get(locals[in.a], key)
			if in.op == opInsertOnce && old != nil && !regovalue.Equal(old, value) || !insert(&locals[in.a], key, value) {
				return m.abort(ErrUndecided)
			}
		case opEqual, opNotEqual:
			holds = regovalue.Equal(read(in.a, locals, constants), read(in.b, locals, constants)) == (in.op == opEqual)
		case opDefined, opUndefined:
			holds = (locals[in.a] != nil) == (in.op == opDefined)
		case opIsArray:
			_, holds = read(in.a, locals, constants).Value.(*ast.Array)
		case opIsObject:
			holds = isObject(read(in.a, locals, constants))
		case opIsSet:
			_, holds = read(in.a, locals, constants).Value.(ast.Set)
		case opScan:
			if left := m.scan(in, locals, constants); left > 1 { // a scan counts as two blocks
				return left - 2
			}
		case opNot:
			left := m.run(in.blocks[0], locals, constants)
			if left > 0 {
				return left - 1
			}
			holds = left != completed
		case opBlocks:
			for _, inner := range in.blocks {
				if left := m.run(inner, locals, constants); left > 0 {
					return left - 1
				}
			}
		case opBreak:
			return int(in.a)
		case opReturn:
			m.result = read(in.a, locals, constants)
			return returned
		}
		if !holds {
			return 0
		}
	}
	return completed
}

func (m *machine) dot(collection, key *ast.Term) *ast.Term {
	if collection != m.program.tables {
		return get(collection, key)
	}
	if name, _ := key.Value.(ast.String); m.program.table[string(name)] != nil {
		return m.program.table[string(name)]()
	}
	return nil
}

func (m *machine) invoke(in *instruction, locals, constants []*ast.Term) *ast.Term {
	if in.op == opCall && len(in.arguments) == 0 {
		return m.rule(in.callee)
	} else if in.op == opCall {
		return m.call(in.callee, in.arguments, locals, constants)
	}
	operands, take := m.push(len(in.arguments)), m.keep
	for i, argument := range in.arguments {
		operands[i] = read(argument, locals, constants)
	}
	if in.builtin.shortcut != nil {
		if value := in.builtin.shortcut(operands); value != nil {
			m.pop(operands)
			return value
		}
	}
	for i := 0; i < len(operands) && !in.builtin.blind; i++ {
		operands[i] = regovalue.Expand(operands[i])
	}
	if m.result, m.results = nil, nil; in.op == opRelation {
		take = m.gather
	}
	err := in.builtin.call(m.builtins, operands, take)
	m.pop(operands)
	if halt, halted := errors.AsType[topdown.Halt](err); halted && topdown.IsCancel(halt.Err) {
		m.err = halt.Err
	} else if halted || err != nil && !m.Lenient {
		m.err = ErrUndecided
	}
	if err == nil && in.op == opRelation {
		return ast.ArrayTerm(m.results...)
	}
	return m.result
}

// scan runs a block for each element of a collection, until one leaves more than that block.
func (m *machine) scan(in *instruction, locals, constants []*ast.Term) (left int) {
	stops := func(key, value *ast.Term) bool {
		if m.Cancel != nil && m.Cancel.Cancelled() {
			left = m.abort(&topdown.Error{Code: topdown.CancelErr, Message: "caller cancelled query execution"})
			return true
		}
		locals[in.b], locals[in.c] = key, value
		left = m.run(in.blocks[0], locals, constants)
		return left > 0
	}
	collection := read(in.a, locals, constants)
	if collection == m.program.tables {
		return m.abort(ErrUndecided)
	}
	switch elements := collection.Value.(type) {
	case *ast.Array:
		for i := range elements.Len() {
			if stops(ast.InternedTerm(i), elements.Elem(i)) {
				break
			}
		}
	case *regovalue.Record:
		for name, value := range elements.All() {
			if stops(regovalue.Text(name), value) {
				break
			}
		}
	case ast.Object:
		for keys := elements.KeysIterator(); ; {
			if key, more := keys.Next(); !more || stops(key, elements.Get(key)) {
				break
			}
		}
	case ast.Set:
		for _, element := range elements.Slice() {
			if stops(element, element) {
				break
			}
		}
	}
	return left
}
