package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
)

type junitSuite struct {
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Errors   int          `xml:"errors,attr"`
	Skipped  int          `xml:"skipped,attr"`
	Suites   []junitSuite `xml:"testsuite"`
	Cases    []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (s *junitSuite) count(c junitCase) {
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

// writeJUnit writes a suite for each file, with a test for each finding and each object that has none.
func (r *Report) writeJUnit(w io.Writer, failOnWarn bool) error {
	cases := map[string][]junitCase{}
	names := map[[2]string]int{}
	add := func(file string, c junitCase) {
		c.Class = cmp.Or(file, tool)
		// Viewers show only one of the tests that share a name.
		key := [2]string{c.Class, c.Name}
		if names[key]++; names[key] > 1 {
			c.Name += fmt.Sprintf(" (%d)", names[key])
		}
		cases[c.Class] = append(cases[c.Class], c)
	}

	faulty := map[Judged]bool{}
	for _, f := range r.Findings {
		faulty[Judged{f.File, f.Object}] = true
		c := junitCase{Name: f.Object.qualified() + " [" + f.Rule + "]"}
		text := Message{f.File, f.Line, f.Action + ": " + f.advice()}.String()
		if f.Action == Deny || failOnWarn {
			c.Failure = &junitProblem{Message: f.Message, Type: f.Rule, Text: text}
		} else {
			c.Output = text
		}
		add(f.File, c)
	}
	for _, j := range r.Judged {
		if !faulty[j] {
			add(j.File, junitCase{Name: j.Object.qualified()})
		}
	}
	for _, m := range r.Errors {
		add(m.File, junitCase{Name: "error", Error: &junitProblem{Message: m.Message, Text: m.String()}})
	}
	for _, m := range append(r.remarks(), r.Change.messages()...) {
		add(m.File, junitCase{Name: "note", Skipped: &junitProblem{Message: m.Message}})
	}

	all := junitSuite{Name: tool}
	for _, file := range slices.Sorted(maps.Keys(cases)) {
		suite := junitSuite{Name: file, Cases: cases[file]}
		for _, c := range suite.Cases {
			suite.count(c)
			all.count(c)
		}
		all.Suites = append(all.Suites, suite)
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		junitSuite
	}{junitSuite: all}, "", "  ")
	if err != nil {
		return fmt.Errorf("writing JUnit: %w", err)
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}
