// Package report writes findings as text, JSON, SARIF, JUnit, Markdown or GitHub annotations.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The actions of a finding.
const (
	Deny = "deny"
	Warn = "warn"
)

// Object names a Kubernetes object.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

func (o Object) String() string { return o.Kind + "/" + o.Name }

func (o Object) qualified() string {
	if o.Namespace == "" {
		return o.String()
	}
	return o.Namespace + "/" + o.String()
}

// Finding is one fault of one object. File is empty for an object that came from a cluster.
type Finding struct {
	Rule         string `json:"rule"`
	Action       string `json:"action"`
	Basis        string `json:"basis"`
	Object       Object `json:"object"`
	Path         string `json:"path"`
	PathSegments []any  `json:"pathSegments"`
	File         string `json:"file"`
	Line         int    `json:"line"`
	Column       int    `json:"column"`
	Message      string `json:"message"`
	Fix          string `json:"fix"`
	// Roots names the overlays and releases that have the fault, where it is in what they render.
	Roots []string `json:"roots,omitempty"`
	// Link is the page of the rule's owners, and Help says how to ask for an exception.
	Link string `json:"link,omitempty"`
	Help string `json:"help,omitempty"`
	// Source is the offending line. Only the text format shows it.
	Source string `json:"-"`
}

func (f Finding) advice() string {
	text := f.Message
	for _, line := range f.labelled() {
		text += "\n" + line[0] + " " + line[1]
	}
	return text
}

// labelled returns the lines that follow the message, each as a label and a text.
func (f Finding) labelled() [][2]string {
	lines := [][2]string{{"fix:", f.Fix}, {"in:", Some(f.Roots)}, {"see:", f.Link}, {"help:", f.Help}}
	return slices.DeleteFunc(lines, func(line [2]string) bool { return line[1] == "" })
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	const shown = 3
	list := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return list
}

// Message is an error or a note, about a place in a file or, without one, about the run.
type Message struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (m Message) String() string {
	if m.File == "" {
		return m.Message
	}
	return place(m.File, m.Line, 0) + ": " + m.Message
}

// Judged is an object that the rules were run on.
type Judged struct {
	File   string
	Object Object
}

// Unjudged is a cluster that the files hold, and that could not be judged.
type Unjudged struct {
	// Cluster is empty where its name cannot be read.
	Cluster string `json:"cluster"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Reason  string `json:"reason"`
}

func (u Unjudged) message() Message {
	return Message{u.File, u.Line, strings.TrimSuffix("Cluster/"+u.Cluster, "/") + " was not judged: " + u.Reason}
}

// Rule describes a rule, for the formats that carry descriptions.
type Rule struct {
	Title, Description, URL string
}

// Report is the outcome of a run.
type Report struct {
	Findings   []Finding
	Suppressed []Suppressed
	// Errors are input that could not be read and rules that could not be run.
	Errors []Message
	// Notes say what was left out, and why. They fail nothing.
	Notes []Message
	// Objects counts the objects that were read.
	Objects int
	// Clusters counts those that were judged, and Unjudged lists those that could not be.
	Clusters int
	Unjudged []Unjudged
	// Judged lets JUnit list the objects that passed.
	Judged []Judged
	// Change is set where the files were compared with a base.
	Change *Change
}

// Summary counts objects and clusters, and findings by action.
type Summary struct {
	Clusters int `json:"clusters"`
	Unjudged int `json:"unjudged"`
	Objects  int `json:"objects"`
	Deny     int `json:"deny"`
	Warn     int `json:"warn"`
	// Old counts the findings that a base has too.
	Old *int `json:"old,omitempty"`
}

// Summary returns the counts.
func (r *Report) Summary() Summary {
	s := Summary{Objects: r.Objects, Clusters: r.Clusters, Unjudged: len(r.Unjudged)}
	if r.Change != nil {
		s.Old = &r.Change.Old
	}
	for _, f := range r.Findings {
		if f.Action == Deny {
			s.Deny++
		} else {
			s.Warn++
		}
	}
	return s
}

// Options says how to write a report.
type Options struct {
	// Format is one of Formats.
	Format string
	// Color is for the text format; see UseColor.
	Color bool
	// FailOnWarn makes a warning a failed JUnit test.
	FailOnWarn bool
	// Version and Rules, by id, describe the tool in SARIF.
	Version string
	Rules   map[string]Rule
}

// Formats lists the output formats, the default first.
func Formats() []string { return []string{"text", "json", "sarif", "junit", "github", "markdown"} }

// Write sorts the report, so that equal input gives equal output, and writes it.
func (r *Report) Write(w io.Writer, o Options) error {
	r.sort()
	switch o.Format {
	case "text":
		return r.writeText(w, o.Color)
	case "json":
		return r.writeJSON(w)
	case "sarif":
		return r.writeSARIF(w, o)
	case "junit":
		return r.writeJUnit(w, o.FailOnWarn)
	case "github":
		return r.writeGitHub(w)
	case "markdown":
		return r.writeMarkdown(w)
	default:
		return fmt.Errorf("unknown output format %q: use one of %s", o.Format, strings.Join(Formats(), ", "))
	}
}

func compareFindings(a, b Finding) int {
	if c := cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(a.Object.qualified(), b.Object.qualified()), cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Path, b.Path), cmp.Compare(a.advice(), b.advice()), cmp.Compare(a.Action, b.Action))
}

func (r *Report) sort() {
	if r.Change != nil {
		r.Change.sort()
	}
	slices.SortFunc(r.Findings, compareFindings)
	slices.SortFunc(r.Suppressed, func(a, b Suppressed) int { return compareFindings(a.Finding, b.Finding) })
	for _, messages := range [][]Message{r.Errors, r.Notes} {
		slices.SortFunc(messages, func(a, b Message) int {
			return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Message, b.Message))
		})
	}
}

// remarks returns the notes, and the first few clusters that were not judged, for the formats that have no field for those.
func (r *Report) remarks() []Message {
	const shown = 5
	remarks := slices.Clone(r.Notes)
	for _, u := range r.Unjudged[:min(len(r.Unjudged), shown)] {
		remarks = append(remarks, u.message())
	}
	if len(r.Unjudged) > shown {
		remarks = append(remarks, Message{Message: count(len(r.Unjudged)-shown, "more cluster") + " could not be judged; -o json lists all"})
	}
	return remarks
}

func (r *Report) writeJSON(w io.Writer) error {
	findings := append([]Finding{}, r.Findings...)
	for i := range findings {
		findings[i].PathSegments = append([]any{}, findings[i].PathSegments...)
	}
	for i, s := range r.Suppressed {
		r.Suppressed[i].PathSegments = append([]any{}, s.PathSegments...)
	}
	var change Change
	if r.Change != nil {
		change = Change{Effects: append([]Effect{}, r.Change.Effects...), Uncompared: r.Change.Uncompared}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(struct {
		Findings   []Finding    `json:"findings"`
		Suppressed []Suppressed `json:"suppressed,omitempty"`
		Errors     []Message    `json:"errors"`
		Notes      []Message    `json:"notes,omitempty"`
		Unjudged   []Unjudged   `json:"unjudged,omitempty"`
		Effects    []Effect     `json:"effects,omitzero"`
		Uncompared []Uncompared `json:"uncompared,omitempty"`
		Summary    Summary      `json:"summary"`
	}{findings, r.Suppressed, append([]Message{}, r.Errors...), r.Notes, r.Unjudged, change.Effects, change.Uncompared, r.Summary()})
}

func place(file string, line, column int) string {
	for _, n := range []int{line, column} {
		if n > 0 {
			file += ":" + strconv.Itoa(n)
		}
	}
	return file
}

// Plain makes a user's text safe for one line of a terminal or a CI log. Control characters, and
// what a CI runner would take for a command, are written as escapes.
func Plain(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	s = b.String()
	if strings.HasPrefix(strings.TrimSpace(s), "::") {
		s = strings.Replace(s, "::", `\x3a:`, 1)
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "##[", `#\x23[`), "##vso[", `#\x23vso[`)
}
