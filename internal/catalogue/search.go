// Package catalogue describes rules and causes to people: it finds them from error text, and writes their pages.
package catalogue

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/policies"
)

// Match is a rule that fits a piece of text, and the symptom or title by which it does.
type Match struct {
	Rule *policy.Rule
	By   string

	score int
}

// vague holds the symptoms that wrap any error, or follow from any. A match by one of them comes after all others.
var vague = []string{
	"failed to create or update resource",
	"resource is not Ready",
	"ARMResourceNotFoundFix",
	"ClientSecretCredential authentication failed",
	"ManagedIdentityCredential authentication failed",
	"Kubernetes node bootstrapping process failed or timed out",
	"reconcile error that cannot be recovered occurred",
	"WaitingForControlPlaneAvailable",
	"WaitingForBootstrapData",
	"ControlPlaneIsStable preflight check failed",
	"cluster is not reachable",
}

// vagueScore is below that of any overlap.
const vagueScore = 1

// words lets case, punctuation, quoting and line wrapping differ.
func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// overlap returns the length of the shorter phrase if the longer holds it, else 0.
func overlap(a, b []string) int {
	x, y := " "+strings.Join(a, " ")+" ", " "+strings.Join(b, " ")+" "
	if len(a) > 0 && len(b) > 0 && (strings.Contains(x, y) || strings.Contains(y, x)) {
		return min(len(x), len(y))
	}
	return 0
}

// gap stands in a symptom for a name or a figure, of up to three words.
const gap = "…"

// fit is overlap for a symptom, which may have gaps. asked holds the words of the text.
func fit(text string, asked []string, symptom string) int {
	score := overlap(asked, words(symptom))
	if score == 0 && strings.Contains(symptom, gap) {
		var parts []string
		for part := range strings.SplitSeq(symptom, gap) {
			parts = append(parts, strings.Join(words(part), `\W+`))
		}
		if regexp.MustCompile(`(?i)\b` + strings.Join(parts, `\S*\s+(?:\S+\s+){0,3}\W*`) + `\b`).MatchString(text) {
			score = len(symptom)
		}
	}
	if slices.Contains(vague, symptom) {
		return min(score, vagueScore)
	}
	return score
}

// Search returns the rules with a symptom that the text holds or is part of, the most specific first.
// Failing that, it returns those whose id, title or description has every word of the text.
func Search(rules []*policy.Rule, text string) []Match {
	asked := words(text)
	var bySymptom, byTopic []Match
	for _, rule := range rules {
		best := Match{Rule: rule}
		for _, symptom := range rule.Symptoms {
			if score := fit(text, asked, symptom); score > best.score {
				best.By, best.score = symptom, score
			}
		}
		about := words(strings.Join(slices.Concat([]string{rule.ID, rule.Title, rule.Description}, rule.Evidence), " "))
		if best.score > 0 {
			bySymptom = append(bySymptom, best)
		} else if len(asked) > 0 && !slices.ContainsFunc(asked, func(word string) bool { return !slices.Contains(about, word) }) {
			byTopic = append(byTopic, Match{Rule: rule})
		}
	}
	if len(bySymptom) == 0 {
		return byTopic
	}
	slices.SortStableFunc(bySymptom, func(a, b Match) int { return cmp.Compare(b.score, a.score) })
	// Beside a whole sentence that matches, a phrase such as "not found" is noise.
	return slices.DeleteFunc(bySymptom, func(m Match) bool { return m.score != vagueScore && 3*m.score < bySymptom[0].score })
}

// Outside returns what is known of a failure that no manifest causes, or "".
func Outside(text string) (string, error) {
	data, err := fs.ReadFile(policies.FS(), "facts/outside.yaml")
	if err != nil {
		return "", err
	}
	var failures []struct {
		Symptoms              []string
		Needs, Text, Evidence string
	}
	if err := yaml.Unmarshal(data, &failures); err != nil {
		return "", fmt.Errorf("reading facts/outside.yaml: %w", err)
	}
	for _, failure := range failures {
		shows := func(symptom string) bool { return overlap(words(text), words(symptom)) > len(symptom)/2 }
		if strings.Contains(text, failure.Needs) && slices.ContainsFunc(failure.Symptoms, shows) {
			return failure.Text + "\n" + failure.Evidence, nil
		}
	}
	return "", nil
}
