package redact

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/internal/fieldpath"
)

// Hidden reports whether the field at a path of a decoded document may hold a credential. The field need not exist.
func Hidden(document any, path fieldpath.Path) bool {
	l := open
	for _, segment := range path {
		if key, isKey := segment.(string); isKey {
			l = l.enter(key, siblingsIn(document))
		}
		document, _ = fieldpath.Path{segment}.Get(document)
	}
	text, _ := document.(string)
	return l.hidden() || login.MatchString(text)
}

func siblingsIn(mapping any) func(string) string {
	return func(key string) string { return fieldpath.Text(mapping, key) }
}

// Document returns a copy of a decoded document, with Mark for each text and number that may be a credential.
func Document(document any) any {
	return open.replace(document, func(string) {})
}

// replace calls seen with each value that it leaves out of its copy.
func (l level) replace(value any, seen func(string)) any {
	switch node := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(node))
		for key, child := range node {
			if l.hidesKey(key) {
				seen(key)
				key = Mark
			}
			fields[key] = l.enter(key, siblingsIn(node)).replace(child, seen)
		}
		return fields
	case []any:
		items := make([]any, len(node))
		for i, child := range node {
			items[i] = l.replace(child, seen)
		}
		return items
	case nil, bool:
		return value
	}
	text, isText := value.(string)
	if !l.hidden() {
		for _, match := range login.FindAllStringSubmatch(text, -1) {
			seen(match[1] + match[2])
			text = strings.Replace(text, match[1]+match[2]+"@", Mark+"@", 1)
			value = text
		}
		return value
	}
	if !isText {
		number, _ := json.Marshal(value) // it was decoded from JSON
		text = string(number)
	}
	if text != "" && !bareVariable.MatchString(text) {
		seen(text)
		return Mark
	}
	return value
}

// bareVariable matches a value that is yet to be given. Its name is what the reader needs.
var bareVariable = regexp.MustCompile(`^\$\{\w+\}$`)

// Filter takes the credentials of some documents out of text that others have worded: a rule, or upstream's code.
// It holds the longest first.
type Filter []string

// NewFilter finds each hidden value, and each line of one, as it stands and as Go or JSON would quote it.
func NewFilter(documents ...any) Filter {
	// Below these lengths a text may as well be the message's own words, unless it stands in quotes.
	const shortestValue, shortestLine = 6, 12
	var texts []string
	add := func(text string, shortest int) {
		encoded, _ := json.Marshal(text) // any string can be
		for _, quoted := range []string{strconv.Quote(text), string(encoded)} {
			texts = append(texts, quoted)
			if len(text) >= shortest {
				texts = append(texts, text, quoted[1:len(quoted)-1])
			}
		}
	}
	open.replace(documents, func(text string) {
		add(text, shortestValue)
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine {
				add(line, shortestLine)
			}
		}
	})
	slices.SortStableFunc(texts, func(a, b string) int { return len(b) - len(a) })
	return texts
}

// Text returns the text with Mark for each of them.
func (f Filter) Text(text string) string {
	for _, hidden := range f {
		text = strings.ReplaceAll(text, hidden, Mark)
	}
	return text
}

// Path cuts a path short of a key that is one of them.
func (f Filter) Path(path fieldpath.Path) fieldpath.Path {
	for i, segment := range path {
		if key, _ := segment.(string); strings.Contains(key, " ") && f.Text(key) != key {
			return path[:i]
		}
	}
	return path
}
