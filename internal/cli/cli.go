// Package cli is the command line: flags, help, progress, the closing summary and the exit status.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/report"
)

// version is set by the release build.
var version string

// An app is one invocation.
type app struct {
	status rowdelta.Status
	quiet  bool
}

// Main runs the command in os.Args and returns its exit status. The first interrupt rolls back;
// a second one ends the process at once.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)
	a := &app{}
	if err := a.root().ExecuteContext(ctx); err != nil {
		printError(err)
		a.status = max(a.status, rowdelta.Failed)
	}
	return int(a.status)
}

func printError(err error) {
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		lines[i] = report.Escape(strings.TrimLeft(line, "\t"))
	}
	fmt.Fprintln(os.Stderr, "rowdelta:", strings.Join(lines, "\n  "))
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "rowdelta",
		Short: "Compare a source with a warehouse table and write only the differences",
		Long: "rowdelta compares a source (file, table or query) with a warehouse table and writes only the\n" +
			"differences, as a sync or as history with generated keys.\n\n" + datasetHelp + "\n\n" + statusHelp,
		Version:       cmp.Or(version, builtVersion()),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, "Show no progress and no closing summary.")
	root.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, c.CommandPath())
	})
	for _, c := range jobCommands {
		root.AddCommand(a.jobCommand(c))
	}
	return root
}

func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

// limitMemory makes the budget hold for the whole process. A part is left for what the Go runtime
// does not count, such as the program itself and mapped files.
func limitMemory(budget int) {
	const uncounted, least = 64 << 20, 32 << 20
	budget = cmp.Or(budget, modes.DefaultMemory)
	debug.SetMemoryLimit(int64(max(budget-uncounted-budget/16, least)))
	debug.SetGCPercent(400)
}
