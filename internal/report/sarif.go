package report

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
)

func (r *Report) writeSARIF(w io.Writer, o Options) error {
	run := sarif.NewRunWithInformationURI(tool, "https://github.com/capz-guard/capz-guard")
	run.WithColumnKind("unicodeCodePoints")
	if o.Version != "" {
		run.Tool.Driver.WithVersion(o.Version)
	}
	for _, f := range r.Findings {
		addResult(run, f, o.Rules[f.Rule])
	}
	for _, s := range r.Suppressed {
		result := addResult(run, s.Finding, o.Rules[s.Rule])
		for _, exception := range s.Exceptions {
			result.AddSuppression(sarif.NewSuppression().WithKind("external").WithStatus("accepted").
				WithJustification(exception.Message).WithLocation(sarifLocation(exception.File, exception.Line, 0)))
		}
	}

	// GitHub drops the results of a run that was not successful. That is right only when nothing could be read,
	// since an upload without results closes every alert.
	invocation := sarif.NewInvocation().WithExecutionSuccessful(len(r.Errors) == 0 || r.Objects+len(r.Findings) > 0)
	notify := func(level string, messages []Message) {
		for _, m := range messages {
			notification := sarif.NewNotification().WithLevel(level).WithMessage(sarifMessage(m.Message))
			if m.File != "" {
				notification.AddLocation(sarifLocation(m.File, m.Line, 0))
			}
			invocation.AddToolExecutionNotification(notification)
		}
	}
	notify(sarif.LevelError, r.Errors)
	notify(sarif.LevelNote, append(r.remarks(), r.Change.messages()...))
	if err := sarif.NewReport().AddRun(run.AddInvocation(invocation)).PrettyWrite(w); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func addResult(run *sarif.Run, f Finding, described Rule) *sarif.Result {
	title := cmp.Or(described.Title, f.Rule)
	details := sarif.NewMultiformatMessageString().WithText(cmp.Or(described.Description, title))
	rule := run.AddRule(f.Rule).WithDescription(title).WithFullDescription(details).WithHelp(details)
	if described.URL != "" {
		rule.WithHelpURI(described.URL)
	}
	// GitHub refuses a whole upload for one result without a file, so a stored object gets a path of its own.
	location := sarifLocation(cmp.Or(f.File, "cluster/"+f.Object.qualified()), f.Line, f.Column).
		AddLogicalLocation(sarif.NewLogicalLocation().WithFullyQualifiedName(f.Object.qualified()).WithKind("resource"))
	result := sarif.NewRuleResult(f.Rule).WithRuleIndex(run.GetRuleIndex(f.Rule)).
		WithLevel(level(f)).WithMessage(sarifMessage(f.Object.String() + ": " + f.advice())).AddLocation(location)
	run.Results = append(run.Results, result)
	return result
}

var sarifLink = regexp.MustCompile(`\[([^\[\]]*)\]\(`)

// sarifMessage escapes what a SARIF viewer would take for a placeholder or a link.
func sarifMessage(text string) *sarif.Message {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")
	return sarif.NewTextMessage(sarifLink.ReplaceAllString(text, `\[$1\](`))
}

func sarifLocation(file string, line, column int) *sarif.Location {
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return sarif.NewLocationWithPhysicalLocation(sarif.NewPhysicalLocation().
		WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri.String())).
		WithRegion(sarif.NewRegion().WithStartLine(max(line, 1)).WithStartColumn(max(column, 1))))
}
