package cli

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/policytest"
)

func newPolicyTestCommand() *cobra.Command {
	var only string
	var builtin, verbose bool
	var threshold float64
	cmd := &cobra.Command{
		Use:   "test [DIR]",
		Short: "Run the Rego tests and the bad.yaml and good.yaml of the rules in a folder",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			if _, err := os.ReadDir(dir); err != nil {
				return err
			}
			suite := policytest.Suite{Files: os.DirFS(dir), Name: dir, Builtin: builtin}
			if only != "" {
				var err error
				if suite.Only, err = regexp.Compile(only); err != nil {
					return fmt.Errorf("--run: %w", err)
				}
			}
			report, err := suite.Run(cmd.Context())
			if err != nil {
				return err
			}
			if len(report.Outcomes) == 0 {
				return fmt.Errorf("%s holds no test and no example: `capz-guard policy new ID` writes a rule with both", dir)
			}
			text, passed := describeTests(report, verbose, threshold)
			if _, err = fmt.Fprint(cmd.OutOrStdout(), text); err == nil && !passed {
				return exitDenied
			}
			return err
		},
	}
	cmd.Flags().StringVar(&only, "run", "", "test only the files whose path matches this `regexp`")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list the tests that pass too")
	cmd.Flags().Float64Var(&threshold, "coverage", 0, "fail below this `percent` of lines covered")
	cmd.Flags().BoolVar(&builtin, "builtin", false, "the folder is capz-guard's own policies/ or causes/")
	return cmd
}

func describeTests(report *policytest.Report, verbose bool, threshold float64) (text string, passed bool) {
	var b strings.Builder
	counts := map[string]int{}
	for _, outcome := range report.Outcomes {
		verdict := "ok  "
		if outcome.Failure != "" {
			verdict = "FAIL"
		} else if outcome.Skipped {
			verdict = "skip"
		}
		counts[verdict]++
		if detail := outcome.Output + outcome.Failure; verbose || detail != "" {
			fmt.Fprintf(&b, "%s %s\n", verdict, outcome)
			for line := range strings.Lines(detail) {
				fmt.Fprintf(&b, "     %s\n", strings.TrimRight(line, "\n"))
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(report.Missed)) {
		if lines := report.Missed[file]; len(lines) > 0 {
			fmt.Fprintf(&b, "not covered: %s, lines %s\n", file, strings.Trim(fmt.Sprint(lines), "[]"))
		}
	}
	fmt.Fprintf(&b, "coverage: %.1f%%\n%d passed, %d failed", report.Coverage, counts["ok  "], counts["FAIL"])
	if counts["skip"] > 0 {
		fmt.Fprintf(&b, ", %d skipped", counts["skip"])
	}
	if report.Coverage < threshold {
		fmt.Fprintf(&b, "\ncoverage is below %g%%", threshold)
	}
	return b.String() + "\n", counts["FAIL"] == 0 && report.Coverage >= threshold
}
