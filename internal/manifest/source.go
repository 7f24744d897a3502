package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
	"unicode/utf8"
)

// Source is the text of one file, with its own line ends and with no variable substituted.
type Source struct {
	Name string
	Text []byte

	variables  *variables
	lineStarts func() []int
	screened   func() []screened
}

func newSource(name string, text []byte) *Source {
	s := &Source{Name: name, Text: text}
	s.lineStarts = sync.OnceValue(func() []int {
		starts := []int{0}
		for line := range bytes.Lines(s.Text) {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
		return starts[:max(1, len(starts)-1)]
	})
	s.screened = sync.OnceValue(s.screen)
	return s
}

// Position returns the line and the column in characters, both counted from 1, of an offset into Text.
func (s *Source) Position(offset int) (line, column int) {
	starts := s.lineStarts()
	line, _ = slices.BinarySearch(starts, offset+1)
	return line, utf8.RuneCount(s.Text[starts[line-1]:offset]) + 1
}

// Line returns the text of a line, without its end.
func (s *Source) Line(line int) []byte {
	starts := s.lineStarts()
	if line < 1 || line > len(starts) {
		return nil
	}
	text, _, _ := bytes.Cut(s.Text[starts[line-1]:], []byte("\n"))
	return bytes.TrimSuffix(text, []byte("\r"))
}

// split cuts the text as kubectl does: at each line that starts with "---", and between JSON values.
func (s *Source) split() (parts []*part, errs []*Error) {
	start, offset, number := 0, 0, 0
	for line := range bytes.Lines(s.Text) {
		number++
		if rest, found := bytes.CutPrefix(line, []byte("---")); found {
			parts = append(parts, s.splitJSON(start, offset)...)
			start = offset + len(line)
			if rest = bytes.TrimSpace(rest); len(rest) > 0 && rest[0] != '#' {
				errs = append(errs, &Error{
					File: s.Name, Line: number, Text: s.Text,
					Message: `only a comment may follow "---" on its line; kubectl refuses anything else`,
				})
			}
		}
		offset += len(line)
	}
	return append(parts, s.splitJSON(start, offset)...), errs
}

// splitJSON gives each leading JSON object of a range its own part. What is left is read as YAML.
func (s *Source) splitJSON(start, end int) []*part {
	var parts []*part
	for {
		text := bytes.TrimLeft(s.Text[start:end], " \t\r\n")
		if len(text) == 0 {
			return parts
		}
		var raw json.RawMessage
		if text[0] != '{' || json.NewDecoder(bytes.NewReader(text)).Decode(&raw) != nil {
			return append(parts, &part{source: s, start: start, end: end})
		}
		start = end - len(text) + len(raw)
		parts = append(parts, &part{source: s, start: start - len(raw), end: start, json: true})
	}
}

// Reread parses other text for one of the file's documents, with the file's variables. It reports false for any error.
func (s *Source) Reread(text []byte, isJSON bool) (t *Tree, value any, ok bool) {
	t, problems := parseTree(text, isJSON, s.variables)
	if len(problems) > 0 || t.Root == nil {
		return nil, nil, false
	}
	d := newDecoder(t, s.variables != nil && s.variables.Template)
	value = d.value(t.Root)
	return t, value, len(d.problems) == 0
}
