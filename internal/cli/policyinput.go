package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/check"
	"github.com/capz-guard/capz-guard/internal/engine"
	"github.com/capz-guard/capz-guard/internal/redact"
	"github.com/capz-guard/capz-guard/internal/regovalue"
)

type policyInputCommand struct {
	rules        ruleFlags
	input        inputFlags
	object, rule string
	credentials  bool
}

func newPolicyInputCommand() *cobra.Command {
	var c policyInputCommand
	cmd := &cobra.Command{
		Use:   "input FILE...",
		Short: "Print the input that rules get for one object, as JSON",
		Example: `  capz-guard policy input cluster.yaml --object AzureCluster/shop > input.json
  opa eval --input input.json --data my-rule/rule.rego data.rules`,
		RunE: c.run,
	}
	cmd.Flags().StringVar(&c.object, "object", "", "the object, as `KIND[/NAME]` (default: the first that fits --rule, else the first)")
	cmd.Flags().StringVar(&c.rule, "rule", "", "`id` of the rule whose params go in the input")
	cmd.Flags().BoolVar(&c.credentials, "show-credentials", false, "also print commands, files, Helm values and other fields that may hold a credential")
	c.input.register(cmd)
	c.rules.register(cmd)
	return cmd
}

func (c *policyInputCommand) run(cmd *cobra.Command, paths []string) error {
	in, err := c.input.input(cmd, paths, &c.rules)
	if err != nil {
		return err
	}
	e, err := c.rules.catalogue()
	if err != nil {
		return err
	}
	if c.rule != "" && !slices.Contains(ruleIDs(e.Rules()), c.rule) {
		return fmt.Errorf("there is no rule %q: a custom one needs --policy", c.rule)
	}
	set := check.Load(in)
	if len(set.Errors) > 0 {
		return fmt.Errorf("%s:%d: %s", set.Errors[0].File, set.Errors[0].Line, set.Errors[0].Message)
	}
	var inputs []engine.Input
	for _, entry := range set.Entries {
		if entry.Object.Kind.Judged() {
			inputs = append(inputs, e.Inputs(cmd.Context(), entry.Graph, entry.Object, c.rule)...)
		}
	}
	if len(inputs) == 0 {
		return errors.New("the files hold no Cluster API object, or none that fits --rule")
	}
	var names []string
	for _, input := range inputs {
		names = append(names, input.Object.String())
	}
	chosen := slices.IndexFunc(inputs, func(input engine.Input) bool {
		return c.object == "" || strings.EqualFold(c.object, input.Object.Kind.Name) || strings.EqualFold(c.object, input.Object.String())
	})
	if chosen < 0 {
		return fmt.Errorf("no object fits; the files hold %s", strings.Join(slices.Compact(names), ", "))
	}
	if c.object == "" && len(inputs) > 1 {
		cmd.PrintErrf("This is %s. --object chooses among %s.\n", names[chosen], strings.Join(slices.Compact(names), ", "))
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	document := regovalue.ToGo(inputs[chosen].Document.Value)
	if !c.credentials {
		document = redact.Document(document)
	}
	return encoder.Encode(document)
}
