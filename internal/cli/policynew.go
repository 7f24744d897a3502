package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/policy"
	"github.com/capz-guard/capz-guard/internal/policytest"
)

func newPolicyNewCommand() *cobra.Command {
	var parent string
	cmd := &cobra.Command{
		Use:   "new ID",
		Short: "Write a working rule, with its test and examples, into the folder ID",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id := args[0]
			builtin, err := policy.Builtin()
			if err != nil {
				return err
			}
			if slices.ContainsFunc(builtin.Rules, func(r *policy.Rule) bool { return r.ID == id }) {
				return fmt.Errorf("%s is a built-in rule: choose another id", id)
			}
			files, err := policytest.Scaffold(parent, id)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %s\nnext: edit rule.rego, then run `capz-guard policy test %s`\n",
				strings.Join(files, "\nwrote "), filepath.Join(parent, id))
			return err
		},
	}
	cmd.Flags().StringVar(&parent, "dir", ".", "`folder` to put the rule's folder in")
	return cmd
}
