package cli

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const datasetHelp = `Datasets:
  a.csv  a.jsonl.gz  a.parquet  book.xlsx#Sheet  'sales_*.csv'  -   a file, several, or standard input
  wh.db#t                                                           a SQLite table
  postgres://host/db#schema.t  (or mysql://, sqlserver://)          a table on a server
  WAREHOUSE#t                                                       the same, with the URL in $WAREHOUSE`

const statusHelp = `Exit status:
  0 done   1 diff or check found something   2 error   3 refused by a guard
  4 committed, or maybe, and something failed after. After 2 or 3 no row has changed.`

const quietHelp = "Show no progress and no closing summary."

// helpCommand differs from cobra's in that an unknown topic is an error, and so has passwords masked.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND]", Short: "Show a command's examples and flags",
		RunE: func(c *cobra.Command, args []string) error {
			topic, _, err := c.Root().Find(args)
			if err != nil {
				return err
			}
			return topic.Help()
		},
	}
}

// commandUsage is the help of the root, and of commands that have no flags of ours.
func commandUsage(c *cobra.Command) error {
	var b strings.Builder
	if !c.HasSubCommands() {
		fmt.Fprintf(&b, "Usage:\n  %s\n", c.UseLine())
	} else {
		fmt.Fprintf(&b, "Usage:\n  %s COMMAND\n\nCommands:\n", c.CommandPath())
	}
	for _, sub := range c.Commands() {
		if !sub.Hidden {
			b.WriteString(flagHelp(sub.Use, sub.Short))
		}
	}
	if !c.HasParent() {
		fmt.Fprintf(&b, "%s\n%s\n\n%s\n", flagHelp("--version", "Print the version"), datasetHelp, statusHelp)
	}
	_, err := fmt.Fprint(c.OutOrStderr(), &b)
	return err
}

// The annotations that place a flag in help.
const (
	groupNote = "group"
	formNote  = "form"
)

// describeFlag puts a flag under a heading, and shows the form of its value.
func describeFlag(c *cobra.Command, name, group, form string) {
	_ = c.Flags().SetAnnotation(name, groupNote, []string{group})
	_ = c.Flags().SetAnnotation(name, formNote, []string{form})
}

// A flagGroup is the flags under one heading.
type flagGroup struct {
	title string
	flags []*pflag.Flag
}

// flagGroups lists a command's described flags in the order of their definition.
func flagGroups(c *cobra.Command) (groups []flagGroup) {
	c.Flags().SortFlags = false
	c.Flags().VisitAll(func(f *pflag.Flag) {
		title := f.Annotations[groupNote]
		if title == nil {
			return
		}
		if len(groups) == 0 || groups[len(groups)-1].title != title[0] {
			groups = append(groups, flagGroup{title: title[0]})
		}
		last := &groups[len(groups)-1]
		last.flags = append(last.flags, f)
	})
	return groups
}

func flagForm(f *pflag.Flag) string {
	return strings.TrimSpace("--" + f.Name + " " + f.Annotations[formNote][0])
}

// setUsage has a command's help show its examples, a note, and its flags by group.
func setUsage(c *cobra.Command, note string) {
	c.SetUsageFunc(func(c *cobra.Command) error {
		var b strings.Builder
		fmt.Fprintf(&b, "Usage:\n  %s\n\nExamples:\n%s\n\n%s\n", c.UseLine(), c.Example, note)
		for _, group := range flagGroups(c) {
			fmt.Fprintf(&b, "\n%s:\n", group.title)
			for _, f := range group.flags {
				b.WriteString(flagHelp(flagForm(f), f.Usage))
			}
		}
		_, err := fmt.Fprintf(c.OutOrStderr(), "%s%s\n%s\n", &b, flagHelp("-q, --quiet", quietHelp), statusHelp)
		return err
	})
}

// flagHelp sets the help beside the flag, wrapped between words.
func flagHelp(flag, help string) string {
	const indent, width = 32, 104
	line := "  " + flag
	var text string
	if len(line) >= indent-1 {
		text, line = line+"\n", ""
	}
	line = runewidth.FillRight(line, indent-1)
	for word := range strings.FieldsSeq(help) {
		if len(line)+1+len(word) > width {
			text, line = text+line+"\n", strings.Repeat(" ", indent-1)
		}
		line += " " + word
	}
	return text + line + "\n"
}
