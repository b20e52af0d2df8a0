// Package cli is the command line: flags, help, progress, the closing summary and the exit status.
package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/mattn/go-colorable"
	"github.com/spf13/cobra"

	"github.com/rowdelta/rowdelta"
)

// version is set by the release build.
var version string

// An app is one invocation.
type app struct {
	status rowdelta.Status
	quiet  bool
}

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	ctx, stop := interruptible()
	defer stop()
	defer colorable.EnableColorsStdout(nil)() // Windows consoles heed escape sequences only if asked.
	a := &app{}
	if err := a.root().ExecuteContext(ctx); err != nil {
		printError(err)
		a.status = max(a.status, rowdelta.Failed)
	}
	return int(a.status)
}

// interruptible returns a context that the first interrupt cancels, so that loads roll back. A
// second one ends the process at once.
func interruptible() (context.Context, context.CancelFunc) {
	// A closed pipe must be an error like any other, or it would kill a load and hide how it ended.
	signal.Ignore(syscall.SIGPIPE)
	// What the parent has us ignore, as nohup does, stays ignored.
	signals := append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "rowdelta",
		Short: "Compare a source with a warehouse table and write only the differences",
		Long: "rowdelta compares a source (file, table or query) with a warehouse table and writes only the\n" +
			"differences, as a sync or as history with generated keys.",
		Version:       cmp.Or(version, builtVersion()),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVarP(&a.quiet, "quiet", "q", false, quietHelp)
	root.SetFlagErrorFunc(flagError)
	root.SetHelpCommand(helpCommand())
	root.SetUsageFunc(commandUsage)
	for _, c := range jobCommands {
		root.AddCommand(a.jobCommand(c))
	}
	root.AddCommand(a.runCommand(), a.workerCommand(), schemaCommand())
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Otherwise an unknown shell gets the help for a script, and status 0.
		completion.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
	}
	return root
}

func builtVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}

// limitMemory makes the budget hold for the whole process.
func limitMemory(budget int) {
	debug.SetMemoryLimit(rowdelta.HeapLimit(budget))
	debug.SetGCPercent(400)
}
