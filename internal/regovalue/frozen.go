package regovalue

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Frozen is a value that is kept for long and seldom read. It is one string, which the garbage collector need not look
// into: each collection would otherwise visit every field of a fleet.
type Frozen struct {
	// code is a letter for the type, and then the text of a scalar, or the code of each part after its length.
	// The parts of a Record are its names and values in turn.
	code   string
	thawed untilCollected
}

// Set takes a value from ToTerm. Call it once.
func (f *Frozen) Set(t *ast.Term) { f.code = string(appendCode(make([]byte, 0, 1024), t.Value)) }

func appendCode(code []byte, value ast.Value) []byte {
	switch v := value.(type) {
	case ast.String:
		return append(append(code, 's'), v...)
	case ast.Number:
		return append(append(code, 'n'), v...)
	case ast.Boolean:
		return append(code, v.String()[0])
	case *ast.Array:
		code = append(code, 'a')
		for i := range v.Len() {
			code = appendPart(code, v.Elem(i).Value)
		}
		return code
	case *Record:
		code = append(code, 'r')
		for name, item := range v.All() {
			code = appendPart(appendPart(code, ast.String(name)), item.Value)
		}
		return code
	case ast.Object:
		return appendCode(code, ToTerm(ToGo(v)).Value)
	}
	return append(code, '0')
}

func appendPart(code []byte, value ast.Value) []byte {
	start := len(code)
	code = appendCode(code, value)
	var length [binary.MaxVarintLen64]byte
	return slices.Insert(code, start, binary.AppendUvarint(length[:0], uint64(len(code)-start))...) //nolint:gosec // it has grown
}

func cutPart(code string) (part, rest string) {
	length, size := binary.Uvarint([]byte(code[:min(len(code), binary.MaxVarintLen64)]))
	return code[size:][:length], code[size:][length:]
}

// Same reports whether two were frozen from the same JSON.
func (f *Frozen) Same(other *Frozen) bool { return f.code == other.code }

// Term returns the value.
func (f *Frozen) Term() *ast.Term {
	t := f.thawed.get()
	if t == nil {
		t = thaw(f.code, false)
		f.thawed.set(t)
	}
	return t
}

// recentlyThawed is to code what recent is to decoded values.
var recentlyThawed [1 << 11]atomic.Pointer[thawed]

type thawed struct {
	code string
	term *ast.Term
}

// thaw shares small parts. It copies the code of the outermost, so that they keep no more than that alive.
func thaw(code string, copied bool) *ast.Term {
	if len(code) >= sharedWeight {
		return decode(code, false)
	}
	slot := &recentlyThawed[maphash.String(seed, code)%uint64(len(recentlyThawed))]
	known := slot.Load()
	if known == nil || known.code != code {
		if !copied {
			code = strings.Clone(code)
		}
		known = &thawed{code, decode(code, true)}
		slot.Store(known)
	}
	return known.term
}

func decode(code string, copied bool) *ast.Term {
	var name, part string
	switch kind, rest := code[0], code[1:]; kind {
	case 's':
		return ast.StringTerm(rest)
	case 'n':
		return ast.NewTerm(ast.Number(rest))
	case 't', 'f':
		return ast.InternedTerm(kind == 't')
	case 'a':
		var items []*ast.Term
		for rest != "" {
			part, rest = cutPart(rest)
			items = append(items, thaw(part, copied))
		}
		return ast.ArrayTerm(items...)
	case 'r':
		fields := make([]Field, 0, 12)
		for rest != "" {
			name, rest = cutPart(rest)
			part, rest = cutPart(rest)
			fields = append(fields, Field{name[1:], thaw(part, copied)})
		}
		return recordOf(fields)
	}
	return ast.InternedNullTerm
}
