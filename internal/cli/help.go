package cli

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/internal/options"
)

const datasetHelp = `Datasets:
  a.csv  a.jsonl.gz  a.parquet  book.xlsx#Sheet  'sales_*.csv'  -   a file, several, or standard input
  wh.db#t                                                           a SQLite table
  postgres://host/db#schema.t  (or mysql://, sqlserver://)          a table on a server
  WAREHOUSE#t                                                       the same, with the URL in $WAREHOUSE`

const statusHelp = `Exit status:
  0 done   1 diff or check found something   2 error   3 refused by a guard
  4 committed, or maybe, and something failed after. After 2 or 3 no row has changed.`

// usage lists a command's flags by group.
func usage(c *cobra.Command, command rowdelta.Command) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Usage:\n  %s\n\nExamples:\n%s\n\n%s\n", c.UseLine(), c.Example, datasetHelp)
	for _, group := range options.Groups {
		heading := "\n" + group.Title + ":\n"
		for _, option := range group.Options {
			if option.For(command) {
				b.WriteString(heading + flagHelp(option.Usage(), option.Help))
				heading = ""
			}
		}
	}
	fmt.Fprintf(&b, "%s\n%s\n", flagHelp("-q, --quiet", c.Flag("quiet").Usage), statusHelp)
	return b.String()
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
