// Package cli holds the commands, one a file, and wires the other packages together.
package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// The exit statuses besides 0.
const (
	exitDenied   exitStatus = 1
	exitUnusable exitStatus = 2
)

// exitStatus ends a command that has said all that it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs a command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "capz-guard",
		Short:         "Refuse or patch Cluster API Azure manifests that would fail later",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newCheckCommand(), newFixCommand(), newServeCommand(), newAuditCommand(), newDiagnoseCommand(),
		newExplainCommand(), newPolicyCommand(), newFactsCommand(), newVersionCommand(),
	)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see %s --help)", err, cmd.CommandPath())
	})

	err := root.Execute()
	if status := exitStatus(0); err == nil || errors.As(err, &status) {
		return int(status)
	}
	_, _ = fmt.Fprintf(stderr, "capz-guard: %v\n", err)
	return int(exitUnusable)
}
