package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/options"
	"github.com/rowdelta/rowdelta/report"
)

// A jobCommand is a command that runs one job.
type jobCommand struct {
	name                      rowdelta.Command
	arguments, short, example string
}

var jobCommands = []jobCommand{
	{rowdelta.Sync, "SOURCE TARGET", "Bring a table in line with a source, writing only what differs", `
  rowdelta sync stores.csv 'wh.db#stores' --key id
  rowdelta sync 'ERP#sales.orders' 'WAREHOUSE#orders' --deletes hard
  rowdelta sync staff.csv 'WAREHOUSE#staff' --key id --generated-key staff_key --map-op update=insert`},
	{rowdelta.History, "SOURCE TARGET", "The same, keeping old versions (slowly changing dimensions)", `
  rowdelta history stores.csv 'wh.db#dim_store' --key id --deletes close
  rowdelta history customers.csv 'WAREHOUSE#dim_customer' --key id --generated-key customer_key \
    --valid-from eff_dt --valid-to end_dt --open-end 9000-12-31 --type1 email`},
	{rowdelta.Diff, "OLD NEW", "List the differences between two datasets", `
  rowdelta diff yesterday.csv today.csv --key id
  rowdelta diff 'WAREHOUSE#stores' stores.xlsx --output report.html`},
	{rowdelta.Apply, "CHANGES TARGET", "Carry out a saved plan, undo a load, or apply a flagged file", `
  rowdelta apply plan.jsonl 'WAREHOUSE#dim_store'
  rowdelta apply last-night.jsonl 'WAREHOUSE#dim_store' --reverse
  rowdelta apply flagged.csv 'wh.db#stores' --key id`},
	{rowdelta.Check, "TARGET", "Find broken history", `
  rowdelta check 'WAREHOUSE#dim_store' --key id`},
}

func (a *app) jobCommand(def jobCommand) *cobra.Command {
	spec := options.Spec{Command: def.name}
	c := &cobra.Command{
		Use: string(def.name) + " " + def.arguments, Short: def.short, Example: def.example[1:],
		Args: checkArguments,
		RunE: func(c *cobra.Command, args []string) error {
			switch def.name {
			case rowdelta.Diff:
				spec.Target, spec.Source = args[0], args[1]
			case rowdelta.Check:
				spec.Target = args[0]
			default:
				spec.Source, spec.Target = args[0], args[1]
			}
			return a.runJob(c, spec)
		},
	}
	for _, group := range options.Groups {
		for _, option := range group.Options {
			if option.For(def.name) {
				addFlag(c, option, &spec)
				describeFlag(c, option.Name, group.Title, option.Form())
			}
		}
	}
	setUsage(c, datasetHelp)
	return c
}

// addFlag has a flag's values collected in the spec, which checks them.
func addFlag(c *cobra.Command, option options.Option, spec *options.Spec) {
	collect := func(text string) error {
		items := []string{text}
		if option.Shape == options.List {
			items = options.SplitList(text)
		}
		for _, item := range items {
			spec.Values = append(spec.Values, options.Value{Name: option.Name, Text: item})
		}
		return nil
	}
	if option.Shape == options.Switch {
		c.Flags().BoolFunc(option.Name, option.Help, collect)
	} else {
		c.Flags().Func(option.Name, option.Help, collect)
	}
	if option.Choices != nil {
		_ = c.RegisterFlagCompletionFunc(option.Name, cobra.FixedCompletions(option.Choices, cobra.ShellCompDirectiveNoFileComp))
	}
}

func (a *app) runJob(c *cobra.Command, spec options.Spec) error {
	job, err := spec.Job()
	if err != nil {
		return err
	}
	if r := job.Report; r.Format == report.XLSX && r.File == "" && term.IsTerminal(int(os.Stdout.Fd())) {
		return errors.New("--format xlsx is not for a terminal; --output names a file")
	}
	limitMemory(job.Memory)
	var live *liveLines
	if typed := (spec.Source == "-" || spec.Target == "-") && isScreen(os.Stdin); a.showsProgress() && !typed {
		bar := &meter{}
		job.Progress, live = bar.update, startLiveLines(func(int) []string { return []string{bar.String()} })
	}
	aimReport(&job, live)
	summary, err := rowdelta.Run(c.Context(), job)
	live.stop()
	if a.status = summary.Status; !a.quiet && (err == nil || a.status == rowdelta.Uncertain) {
		fmt.Fprint(os.Stderr, describe(summary))
	}
	return err
}

// aimReport sends findings to standard output, and a dry run's preview too if people will see it.
func aimReport(job *rowdelta.Job, live *liveLines) {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	r, onTerminal := &job.Report, err == nil && job.Report.File == ""
	if onTerminal {
		r.Width, r.Color = width, wantsColor(os.Stdout)
		if r.Format == "" {
			r.Format = report.Table
		}
	}
	switch {
	case onTerminal:
		r.Writer = stdout{live: live, escape: r.Format != report.Table || job.Command == rowdelta.Check}
	case job.Command == rowdelta.Diff || job.Command == rowdelta.Check:
		r.Writer = stdout{live: live}
	}
}

// stdout is standard output. The progress bar makes way for it, as it or a pager may share the screen.
type stdout struct {
	live *liveLines
	// escape keeps data from sending a terminal control sequences.
	escape bool
}

func (s stdout) Write(text []byte) (int, error) {
	s.live.stop()
	if !s.escape {
		return os.Stdout.Write(text)
	}
	_, err := os.Stdout.WriteString(controls.Replace(string(text)))
	return len(text), err
}

// controls spells out the C0 and C1 characters, other than tab and line feed.
var controls = func() *strings.Replacer {
	var pairs []string
	for r := range rune(0xa0) {
		if r < ' ' && r != '\t' && r != '\n' || r >= 0x7f {
			pairs = append(pairs, string(r), report.Escape(string(r)))
		}
	}
	return strings.NewReplacer(pairs...)
}()
