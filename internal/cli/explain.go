package cli

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/catalogue"
	"github.com/capz-guard/capz-guard/internal/diagnose"
	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/suggest"
)

func newExplainCommand() *cobra.Command {
	var flags ruleFlags
	cmd := &cobra.Command{
		Use:   "explain [RULE | CAUSE | error text | -]",
		Short: "List the rules and the causes of diagnose, show one, or find those that fit an error",
		Long: `List the rules and the causes of diagnose, show one, or find those that fit an error. "-" reads the text from standard input.

Exit status: 0, or 1 when nothing fits.`,
		Example: `  capz-guard explain cni-missing
  capz-guard explain "could not find a JWS signature in the cluster-info ConfigMap"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			rules, causes, err := flags.rulesAndCauses()
			if err != nil {
				return err
			}
			text := strings.Join(args, " ")
			if text == "-" {
				data, err := io.ReadAll(cmd.InOrStdin())
				if err != nil {
					return err
				}
				text = string(data)
			}
			if len(args) == 0 {
				return listRules(cmd.OutOrStdout(), rules)
			}
			return explain(cmd, rules, causes, text)
		},
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			rules, _, _ := flags.rulesAndCauses() // On a failure there is nothing to offer.
			return ruleIDs(rules), cobra.ShellCompDirectiveNoFileComp
		},
	}
	flags.register(cmd)
	return cmd
}

// rulesAndCauses returns the rules and then the causes, and the latter by id as well.
func (f *ruleFlags) rulesAndCauses() ([]*policy.Rule, map[string]*policy.Cause, error) {
	e, err := f.catalogue()
	if err != nil {
		return nil, nil, err
	}
	builtin, err := policy.BuiltinCauses()
	if err != nil {
		return nil, nil, err
	}
	d, err := diagnose.New(builtin, e.Sets()...)
	if err != nil {
		return nil, nil, err
	}
	all, causes := catalogue.ByCategory(e.Rules()), map[string]*policy.Cause{}
	for _, cause := range d.Causes() {
		all, causes[cause.ID] = append(all, cause.Rule), cause
	}
	return all, causes, nil
}

func ruleIDs(rules []*policy.Rule) []string {
	ids := make([]string, len(rules))
	for i, rule := range rules {
		ids[i] = rule.ID
	}
	return ids
}

func listRules(out io.Writer, rules []*policy.Rule) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CATEGORY\tRULE\tBASIS\tTITLE")
	for _, rule := range rules {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", rule.Category, rule.ID, cmp.Or(rule.Basis, "-"), rule.Title)
	}
	return table.Flush()
}

// houseDenial finds the rule in an answer of the webhook, or in a line of check.
var houseDenial = regexp.MustCompile(`(?:capz-guard\.dev\W+ denied the request: |Warning: |\s(?:deny|warn)\s+\S+\s+)\[([a-z][a-z0-9-]*)\]`)

func explain(cmd *cobra.Command, rules []*policy.Rule, causes map[string]*policy.Cause, text string) error {
	ids := ruleIDs(rules)
	// A pasted denial names its rule in brackets.
	if i := slices.IndexFunc(ids, func(id string) bool { return text == id || strings.Contains(text, "["+id+"]") }); i >= 0 {
		var page string
		if rules[i].Category == policy.CauseCategory && causes[ids[i]] != nil {
			page = catalogue.CausePage(causes[ids[i]])
		} else {
			page = catalogue.Page(rules[i])
		}
		_, err := io.WriteString(cmd.OutOrStdout(), page)
		return err
	}
	if denial := houseDenial.FindStringSubmatch(text); denial != nil {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), catalogue.Wrap(denial[1]+" is no built-in rule, so it is one of your cluster's own, and its "+
			"message says what it wants. To see it, give its folder with --policy, or look in the ConfigMaps that "+
			"`kubectl -n capz-guard-system get configmaps -l capz-guard.dev/policy=true` lists. Its administrator can make an exception.", ""))
		return err
	}
	outside, err := catalogue.Outside(text)
	if err != nil {
		return err
	}
	var b strings.Builder
	if outside != "" {
		fmt.Fprintf(&b, "%s\n\n", catalogue.Wrap(outside, ""))
	}
	matches := catalogue.Search(rules, text)
	for _, match := range matches {
		fmt.Fprintf(&b, "%s: %s\n", match.Rule.ID, match.Rule.Title)
		if causes[match.Rule.ID] != nil {
			b.WriteString("  found by: capz-guard diagnose\n")
		}
		if match.By != "" {
			fmt.Fprintf(&b, "  symptom: %s\n", match.By)
		}
		if match.Rule.Fix != "" {
			fmt.Fprintf(&b, "  %s\n", catalogue.Wrap("fix: "+match.Rule.Fix, "    "))
		}
		b.WriteByte('\n')
	}
	if b.Len() == 0 {
		cmd.PrintErrf("No rule or cause has that id or symptom%s\n`capz-guard explain` lists them all.\n", suggest.Hint(text, ids))
		return exitDenied
	}
	if len(matches) > 0 {
		b.WriteString("`capz-guard explain ID` shows a rule or a cause with its examples.\n")
	}
	_, err = io.WriteString(cmd.OutOrStdout(), b.String())
	return err
}
