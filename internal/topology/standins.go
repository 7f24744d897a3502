package topology

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var variablePattern = regexp.MustCompile(`\$\{[^}]*\}`)

// A stand-in is a word that takes the place of an unknown value. It is valid in a name, in a label and as YAML, so it
// passes through CAPI, and marks whatever is built from it. Where nothing is unknown, no text is taken for one.
type standIns struct {
	// prefix starts each stand-in, and occurs nowhere in the input. It is empty where nothing is unknown.
	prefix      string
	words, text map[string]string
}

func newStandIns(in Input) standIns {
	s := standIns{words: map[string]string{}, text: map[string]string{}}
	if !in.Variables {
		return s
	}
	for written := fmt.Sprint(in); s.prefix == "" || strings.Contains(written, s.prefix); {
		s.prefix = "z" + cmp.Or(s.prefix, "q")
	}
	return s
}

func (s *standIns) null() string { return s.prefix + "qz" }

func (s *standIns) holdsStandIn(value any) bool {
	return s.prefix != "" && strings.Contains(fmt.Sprint(value), s.prefix)
}

// hide copies a value, with stand-ins for its unknown parts.
func (s *standIns) hide(value any) any {
	if value == nil && s.prefix != "" {
		return s.null()
	}
	return mapValues(value, s.hide, func(text string) string {
		if s.prefix == "" {
			return text
		}
		return variablePattern.ReplaceAllStringFunc(text, func(variable string) string {
			if s.words[variable] == "" {
				word := fmt.Sprintf("%s%dqz", s.prefix, len(s.words))
				s.words[variable], s.text[word] = word, variable
			}
			return s.words[variable]
		})
	})
}

// reveal undoes hide. Text that was built from a null is null.
func (s *standIns) reveal(value any) any {
	if text, ok := value.(string); ok && s.prefix != "" && strings.Contains(text, s.null()) {
		return nil
	}
	return mapValues(value, s.reveal, s.revealText)
}

func (s *standIns) revealText(text string) string {
	for word, variable := range s.text {
		text = strings.ReplaceAll(text, word, variable)
	}
	return text
}

// mapValues copies one level of a value: each child through child, and each key, or the value as a string, through text.
func mapValues(value any, child func(any) any, text func(string) string) any {
	switch node := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, item := range node {
			out[text(key)] = child(item)
		}
		return out
	case []any:
		out := make([]any, len(node))
		for i, item := range node {
			out[i] = child(item)
		}
		return out
	case string:
		return text(node)
	}
	return value
}
