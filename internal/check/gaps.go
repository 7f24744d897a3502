package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capz-guard/capz-guard/internal/render"
	"github.com/capz-guard/capz-guard/internal/report"
)

// folded is the one note for many gaps of a kind. It takes their count, and then some of their files.
func folded(reason render.Reason) string {
	return map[render.Reason]string{
		render.Remote:     "%d bases, charts and paths are not in the repository, so what they supply is unknown: see %s",
		render.Plugin:     "%d plugins were not run, so what they do is unknown: see %s",
		render.Unrendered: "%d templates could not be rendered, or not in full: %s",
		render.Sealed:     "skipped %d objects that SOPS has encrypted whole: %s",
		render.Defaults:   "%d charts that no release names got their default values, so a finding that a value could mend only warns; use --values: %s",
		render.Unlisted:   "skipped %d files that no kustomization lists: %s",
		render.Patch:      "skipped %d kustomize patches that no kustomization among the files applies: %s",
		render.Foreign:    "skipped %d broken files and templates that hold no Cluster API object: %s",
		render.Unrelated:  "skipped %d files that hold no Kubernetes object: %s",
	}[reason]
}

// noteGaps gives each kind of gap two notes at most, so that a large repository gets few.
func (s *Set) noteGaps() {
	byReason := map[render.Reason][]report.Message{}
	for _, root := range s.Roots {
		for _, gap := range root.Gaps {
			byReason[gap.Reason] = append(byReason[gap.Reason], gap.Message)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		switch messages := distinct(byReason[reason]); {
		case folded(reason) == "": // It is an error, or what the user asked for.
		case len(messages) <= 2:
			s.Notes = append(s.Notes, messages...)
		default:
			files := make([]string, len(messages))
			for i, m := range messages {
				files[i] = m.File
			}
			s.Notes = append(s.Notes, report.Message{Message: fmt.Sprintf(folded(reason), len(messages), report.Some(distinct(files)))})
		}
	}
}

// noteFiles adds one note for many files.
func (s *Set) noteFiles(format string, files []string) {
	if len(files) > 0 {
		s.Notes = append(s.Notes, report.Message{Message: fmt.Sprintf(format, report.Some(files))})
	}
}

// unjudged lists the clusters that are seen in what could not be rendered.
func (s *Set) unjudged() []report.Unjudged {
	var all []report.Unjudged
	for _, root := range s.Roots {
		for _, gap := range root.Gaps {
			for _, name := range gap.Clusters {
				all = append(all, report.Unjudged{Cluster: name, File: gap.File, Line: gap.Line, Reason: gap.Message.Message})
			}
		}
	}
	return distinct(all)
}
