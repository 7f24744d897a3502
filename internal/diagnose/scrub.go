package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/redact"
)

// secretPattern has a group before each secret, for the words that announce it.
var secretPattern = regexp.MustCompile(strings.Join([]string{
	`()\b[a-z0-9]{6}\.[a-z0-9]{16}\b`, // a bootstrap token
	`(token ID \\*")[a-z0-9]{6}`,
	`(bootstrap-token-)[a-z0-9]{6}\b`,
	`()\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*`, // a JWT
	`()[\w~.-]{3}\dQ~[\w~.-]{31,34}`,   // an Entra ID client secret
	`()-----BEGIN [A-Z ]+-----[^-]*`,
	`()\b[0-9a-f]{64}\b`, // a certificate key
	`(://[^/\s:@]+:)[^/\s@]+(@)`,
	`((?:^|\n|\\n|\]:? )\++ [\w./-]+[ =])(?:[^\n\\"]|\\[^n])+`, // the arguments in a shell's trace
	`((?i:bearer) |[?&]sig=)[^\s"&\\]{8,}`,
	`((?i:authorization: (?:basic|bearer|token|sharedkey)|\b(?:x-[\w-]+|private|api)-(?:key|token):) )[^\s"'\\]+`,
	`((?:\s-[uU] ?|--(?:proxy-)?user[ =])\\*["']?[\w.@-]+:)[^\s"'\\]+`,
	`(\b(?:login|sshpass)(?: \S+)*? -p[ =]?)` + shellWord,
	`(--[\w-]*` + secretName + `[ =])` + shellWord,
	`(` + secretName + `\\*": ?\\*")[^"\\]+`,
	`(` + secretName + `=)(?:` + quotedWord + `|[^\s"&\\;]+)`,
}, "|"))

const (
	secretName = `(?i:password|passwd|token|(?:client|_)[_-]?secret|(?:account|access|api|certificate|storage)[_-]?key|connection[_-]string)`
	quotedWord = `'[^'\n]+'|\\*"[^\s",}][^"\n]*"`
	shellWord  = `(?:` + quotedWord + `|[^\s"\\]+)`
)

// scrub removes what looks like a credential from text that a controller or a log wrote, where no field marks it.
func scrub(text string) string {
	return secretPattern.ReplaceAllStringFunc(text, func(secret string) string {
		before, inURL := strings.CutSuffix(strings.Join(secretPattern.FindStringSubmatch(secret)[1:], ""), "@")
		if inURL {
			return before + redact.Mark + "@"
		}
		return before + redact.Mark
	})
}

// filter finds what a controller may quote of the cluster's own scripts, files and values.
func (c *cluster) filter() redact.Filter {
	var specs []any
	for _, o := range c.members {
		if o.group != "" {
			specs = append(specs, o.at("spec"))
		}
	}
	filter := redact.NewFilter(specs...)
	slices.SortFunc(filter, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(filter)
}

var guidPattern = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// masks gives each GUID a stand-in, the same wherever it occurs. They are numbered, so none can be guessed back.
type masks map[string]string

func (m masks) apply(text string) string {
	return guidPattern.ReplaceAllStringFunc(text, func(id string) string {
		if id = strings.ToLower(id); m[id] == "" {
			m[id] = fmt.Sprintf("00000000-0000-4000-8000-%012d", len(m)+1)
		}
		return m[id]
	})
}
