package options

import (
	"time"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/history"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

type commands = []rowdelta.Command

// The sets of commands that share options.
var (
	forSync        = commands{rowdelta.Sync}
	forHistory     = commands{rowdelta.History}
	forDiff        = commands{rowdelta.Diff}
	forApply       = commands{rowdelta.Apply}
	forLoading     = commands{rowdelta.Sync, rowdelta.History}
	forBookkeeping = commands{rowdelta.History, rowdelta.Check}
	forReporting   = commands{rowdelta.Diff, rowdelta.Check}
	forComparing   = commands{rowdelta.Sync, rowdelta.History, rowdelta.Diff}
	forWriting     = commands{rowdelta.Sync, rowdelta.History, rowdelta.Apply}
	forReading     = commands{rowdelta.Sync, rowdelta.History, rowdelta.Diff, rowdelta.Apply}
	forSurrogate   = commands{rowdelta.Sync, rowdelta.History, rowdelta.Diff, rowdelta.Check}
	// Commands lists all commands.
	Commands = commands{rowdelta.Sync, rowdelta.History, rowdelta.Diff, rowdelta.Apply, rowdelta.Check}
)

var deletes = word(func(s *settings) *rowdelta.Deletes { return &s.Deletes })

// Groups lists all options. A name stands twice if its choices depend on the command.
var Groups = []Group{
	{"Matching and comparing", []Option{
		{
			Name: "key", Argument: "a,b", Shape: List, commands: Commands,
			Help: "The business key, or '*' for all source columns. Default: the primary key.",
			set:  words(func(s *settings) *[]string { return &s.Key }),
		},
		{
			Name: "compare", Argument: "a,b", Shape: List, commands: forComparing,
			Help: "The columns that decide whether a row has changed. Default: all shared ones.",
			set:  words(func(s *settings) *[]string { return &s.Compare }),
		},
		{
			Name: "ignore", Argument: "a,b", Shape: List, commands: forComparing,
			Help: "Columns that are written but not compared.",
			set:  words(func(s *settings) *[]string { return &s.Ignore }),
		},
		{
			Name: "rename", Argument: "from=to", Shape: List, commands: forReading,
			Help: "Give a source column the target's name for it.",
			set:  many(rename, func(s *settings) *[]rowdelta.Rename { return &s.Rename }),
		},
		{
			Name: "drop", Argument: "a,b", Shape: List, commands: forReading,
			Help: "Leave out source columns.",
			set:  words(func(s *settings) *[]string { return &s.Drop }),
		},
		{
			Name: "target-where", Argument: "SQL", commands: Commands, data: true,
			Help: "See only these rows of the target.",
			set:  one((*settings).sql, func(s *settings) *string { return &s.TargetWhere }),
		},
		{
			Name: "generated-key", Argument: "col", commands: forSurrogate,
			Help: "The target's surrogate key. Of several rows with one business key, the largest is the match.",
			set:  word(func(s *settings) *string { return &s.GeneratedKey }),
		},
		{
			Name: "duplicates", Choices: []string{"error", "first", "last", "all"}, commands: forComparing,
			Help: "What a key repeated in the source means. Default: error.",
			set:  word(func(s *settings) *compare.Duplicates { return &s.Duplicates }),
		},
		{
			Name: "mode", Choices: []string{"auto", "row", "sorted", "cached"}, commands: forComparing,
			Help: "How rows are paired. All give the same result. Default: auto.",
			set:  word(func(s *settings) *modes.Mode { return &s.Mode }),
		},
		{
			Name: "cache", Argument: "DIR", commands: forComparing,
			Help: "Keep the target's index here between loads. It is used only when proved current.",
			set:  path(func(s *settings) *string { return &s.Cache }),
		},
		{
			Name: "memory", Argument: "SIZE", commands: Commands,
			Help: "The memory budget. Beyond it, work goes to disk. Default: 512MB.",
			set:  one(size, func(s *settings) *int { return &s.Memory }),
		},
	}},
	{"Reading the source", []Option{
		{
			Name: "query", Argument: "SQL|@file", commands: forReading, data: true,
			Help: "Read this query from the source database.",
			set:  one((*settings).sql, func(s *settings) *string { return &s.query }),
		},
		{
			Name: "old-query", Argument: "SQL|@file", commands: forDiff, data: true,
			Help: "Read this query from the old database.",
			set:  one((*settings).sql, func(s *settings) *string { return &s.oldQuery }),
		},
		{
			Name: "delimiter", Argument: "C", commands: forReading,
			Help: "What parts the fields, such as ';' or tab. Default: found from the header.",
			set:  one(character, func(s *settings) *rune { return &s.File.Delimiter }),
		},
		{
			Name: "encoding", Argument: "NAME", commands: forReading,
			Help: "The file's encoding, such as windows-1252. Default: UTF-8, or what a byte-order mark says.",
			set:  word(func(s *settings) *string { return &s.File.Encoding }),
		},
		{
			Name: "null", Argument: "TEXT", Shape: Repeated, commands: forReading,
			Help: "A text that means NULL.",
			set:  words(func(s *settings) *[]string { return &s.File.Null }),
		},
		{
			Name: "decimal", Argument: "C", commands: forReading,
			Help: "The decimal mark, '.' or ','. Default: found from the values.",
			set:  one(character, func(s *settings) *rune { return &s.Decimal }),
		},
		{
			Name: "date-format", Argument: "FORMAT", commands: forReading,
			Help: "How dates are written, such as DD/MM/YYYY. Default: found from the values.",
			set:  word(func(s *settings) *string { return &s.DateFormat }),
		},
		{
			Name: "timezone", Argument: "ZONE", commands: Commands,
			Help: "The zone of times that name none, such as Europe/Berlin. Default: UTC.",
			set:  one(zone, func(s *settings) **time.Location { return &s.Timezone }),
		},
		{
			Name: "skip", Argument: "N", commands: forReading,
			Help: "The number of lines above the header. Default: found from the file.",
			set:  one(skip, func(s *settings) *int { return &s.File.Skip }),
		},
		{
			Name: "columns", Argument: "a,b", Shape: List, commands: forReading,
			Help: "The names of the columns of a file that has no header.",
			set:  words(func(s *settings) *[]string { return &s.File.Columns }),
		},
		{
			Name: "column-type", Argument: "col=TYPE", Shape: List, commands: forComparing,
			Help: "The type of a created or compared column: integer, decimal, float, text, boolean, date or timestamp.",
			set:  many(columnType, func(s *settings) *[]rowdelta.ColumnType { return &s.ColumnTypes }),
		},
	}},
	{"Writing", []Option{
		{
			Name: "deletes", Choices: []string{"ignore", "hard", "soft"}, commands: forSync,
			Help: "Whether rows whose key the source lacks are kept, deleted or flagged. Default: ignore.",
			set:  deletes,
		},
		{
			Name: "deletes", Choices: []string{"ignore", "close"}, commands: forHistory,
			Help: "Whether the current version of a key that the source lacks is kept or ended. Default: ignore.",
			set:  deletes,
		},
		{
			Name: "delete-latest-only", Shape: Switch, commands: forSync,
			Help: "Delete only the row with the largest generated key.",
			set:  truth(func(s *settings) *bool { return &s.DeleteLatestOnly }),
		},
		{
			Name: "deleted-column", Argument: "col[=YES/NO]", commands: forSync,
			Help: "The flag of --deletes soft.",
			set:  one(flag, func(s *settings) *row.Flag { return &s.DeletedColumn }),
		},
		{
			Name: "map-op", Argument: "op=op", Shape: List, commands: forSync,
			Help: "Turn insert, update, delete or identical into insert, update, delete or discard.",
			set:  many(mapOp, func(s *settings) *[]rowdelta.MapOp { return &s.MapOps }),
		},
		{
			Name: "set", Argument: "[when:]col=value", Shape: Repeated, commands: forLoading, data: true,
			Help: "Write a constant or @now on all written rows, or only on insert:, update: or empty: ones.",
			set:  many(set, func(s *settings) *[]rowdelta.Set { return &s.Set }),
		},
		{
			Name: "generated-key-increment", Argument: "N", commands: forLoading,
			Help: "Give inserts the table's maximum plus N. Default: 1, unless the column fills itself.",
			set:  one(increment, func(s *settings) *int64 { return &s.Increment }),
		},
		{
			Name: "generated-key-sequence", Argument: "NAME", commands: forLoading,
			Help: "Give inserts values from this sequence.",
			set:  one(sibling, func(s *settings) *string { return &s.Sequence }),
		},
		{
			Name: "checksum", Argument: "col[=a,b]", commands: forLoading,
			Help: "Write Talend's CRC-32 of these source columns. Default: of all.",
			set:  one(checksum, func(s *settings) *rowdelta.Checksum { return &s.Checksum }),
		},
		{
			Name: "as-of", Argument: "TIME", commands: forLoading,
			Help: "The one instant that the run stamps. Default: now.",
			set:  one((*settings).time, func(s *settings) *time.Time { return &s.History.AsOf }),
		},
		{
			Name: "add-columns", Shape: Switch, commands: forWriting,
			Help: "Add source columns that the target lacks.",
			set:  truth(func(s *settings) *bool { return &s.AddColumns }),
		},
		{
			Name: "no-create", Shape: Switch, commands: forWriting,
			Help: "Fail if the table does not exist.",
			set:  truth(func(s *settings) *bool { return &s.NoCreate }),
		},
		{
			Name: "reverse", Shape: Switch, commands: forApply,
			Help: "Undo the change file.",
			set:  truth(func(s *settings) *bool { return &s.Reverse }),
		},
		{
			Name: "flag-column", Argument: "col", commands: forApply,
			Help: "The column that says new, changed, deleted or identical. Default: flag.",
			set:  word(func(s *settings) *string { return &s.FlagColumn }),
		},
	}},
	{"History", []Option{
		{
			Name: "valid-from", Argument: "col", commands: forBookkeeping,
			Help: "When a version begins. Default: valid_from.",
			set:  word(func(s *settings) *string { return &s.History.ValidFrom }),
		},
		{
			Name: "valid-to", Argument: "col", commands: forBookkeeping,
			Help: "When it ends. Default: valid_to.",
			set:  word(func(s *settings) *string { return &s.History.ValidTo }),
		},
		{
			Name: "current-column", Argument: "col[=YES/NO]", commands: forBookkeeping,
			Help: "Whether it is the current one. Default: is_current.",
			set:  one(flag, func(s *settings) *row.Flag { return &s.History.Current }),
		},
		{
			Name: "version-column", Argument: "col", commands: forBookkeeping,
			Help: "Its number.",
			set:  word(func(s *settings) *string { return &s.History.Version }),
		},
		{
			Name: "open-end", Argument: "VALUE", commands: forBookkeeping,
			Help: "The end of a current version, such as 9999-12-31. Default: NULL.",
			set:  word(func(s *settings) *string { return &s.History.OpenEnd }),
		},
		{
			Name: "end-inclusive", Shape: Switch, commands: forBookkeeping,
			Help: "A version ends the day, or second, before the next begins.",
			set:  truth(func(s *settings) *bool { return &s.History.EndInclusive }),
		},
		{
			Name: "first-from", Argument: "TIME", commands: forHistory,
			Help: "When a key's first version begins.",
			set:  one((*settings).time, func(s *settings) *time.Time { return &s.History.FirstFrom }),
		},
		{
			Name: "effective", Argument: "col", commands: forHistory,
			Help: "The source column that tells when each row took effect.",
			set:  word(func(s *settings) *string { return &s.History.Effective }),
		},
		{
			Name: "any-order", Shape: Switch, commands: forHistory,
			Help: "With --effective: every distinct time is a version, and late rows are spliced in.",
			set:  truth(func(s *settings) *bool { return &s.History.AnyOrder }),
		},
		{
			Name: "same-instant", Choices: []string{"keep", "correct"}, commands: forHistory,
			Help: "Whether a change at the instant a version began leaves it, empty, or overwrites it. Default: keep.",
			set:  word(func(s *settings) *history.SameInstant { return &s.History.SameInstant }),
		},
		{
			Name: "type0", Argument: "a,b", Shape: List, commands: forHistory,
			Help: "Columns that never change.",
			set:  words(func(s *settings) *[]string { return &s.History.Type0 }),
		},
		{
			Name: "type1", Argument: "a,b", Shape: List, commands: forHistory,
			Help: "Columns overwritten in every version.",
			set:  words(func(s *settings) *[]string { return &s.History.Type1 }),
		},
		{
			Name: "type1-current", Argument: "a,b", Shape: List, commands: forHistory,
			Help: "Columns overwritten in the current version.",
			set:  words(func(s *settings) *[]string { return &s.History.Type1Current }),
		},
		{
			Name: "type3", Argument: "col=previous", Shape: List, commands: forHistory,
			Help: "A column overwritten in the current version, and the one that keeps its old value.",
			set:  many(type3, func(s *settings) *[]history.Type3 { return &s.History.Type3 }),
		},
	}},
	{"Guards", []Option{
		{
			Name: "dry-run", Shape: Switch, commands: forWriting,
			Help: "Do everything but write.",
			set:  truth(func(s *settings) *bool { return &s.DryRun }),
		},
		{
			Name: "max-deletes", Argument: "N|P%", commands: forLoading,
			Help: "Refuse more deletions. Default: 10%, or 10 rows if that is more.",
			set:  one(optional(limit), func(s *settings) **rowdelta.Limit { return &s.MaxDeletes }),
		},
		{
			Name: "max-changes", Argument: "N|P%", commands: forLoading,
			Help: "Refuse more changed and deleted rows.",
			set:  one(optional(limit), func(s *settings) **rowdelta.Limit { return &s.MaxChanges }),
		},
		{
			Name: "expect-rows", Argument: "N", commands: forLoading,
			Help: "Refuse a source with another number of rows.",
			set:  one(optional(count), func(s *settings) **int64 { return &s.ExpectRows }),
		},
		{
			Name: "on-empty", Choices: []string{"refuse", "proceed", "row"}, commands: forLoading,
			Help: "What a source without rows means. Default: refuse it if it would delete any.",
			set:  word(func(s *settings) *rowdelta.OnEmpty { return &s.OnEmpty }),
		},
		{
			Name: "max-invalid", Argument: "N", commands: forComparing,
			Help: "Refuse more diverted invalid rows. Default: 1000.",
			set:  one(optional(count), func(s *settings) **int64 { return &s.MaxInvalid }),
		},
		{
			Name: "lock-wait", Argument: "DURATION", commands: forWriting,
			Help: "How long to wait for another load of the table. Default: 10m.",
			set:  one(optional(duration), func(s *settings) **time.Duration { return &s.LockWait }),
		},
	}},
	{"Output", []Option{
		{
			Name: "format", Choices: []string{"table", "csv", "jsonl", "sql", "html", "xlsx"}, commands: forDiff,
			Help: "Default: what --output implies, else table on a terminal and csv in a pipe.",
			set:  word(func(s *settings) *report.Format { return &s.Report.Format }),
		},
		{
			Name: "output", Argument: "FILE", commands: forReporting,
			Help: "Write the report here.",
			set:  path(func(s *settings) *string { return &s.Report.File }),
		},
		{
			Name: "unchanged", Choices: []string{"old", "new"}, commands: forDiff,
			Help: "List identical rows too, with this side's values.",
			set:  word(func(s *settings) *rowdelta.Side { return &s.Report.Unchanged }),
		},
		{
			Name: "divert", Argument: "verdict=FILE", Shape: Repeated, commands: forComparing,
			Help: "Write identical, duplicate or invalid source rows to a CSV file. Invalid ones then do not stop the run.",
			set:  divert,
		},
		{
			Name: "sum", Argument: "a,b", Shape: List, commands: forComparing,
			Help: "Put the totals of these source columns in the summary.",
			set:  words(func(s *settings) *[]string { return &s.Sum }),
		},
		{
			Name: "changes", Argument: "FILE", commands: forWriting,
			Help: "Save every write, for apply and apply --reverse. With --dry-run that is a plan.",
			set:  path(func(s *settings) *string { return &s.ChangesFile }),
		},
		{
			Name: "audit", Argument: "TABLE", commands: forWriting,
			Help: "Add a row for the run to this table, in the load's own transaction.",
			set:  one(sibling, func(s *settings) *string { return &s.Audit }),
		},
		{
			Name: "summary", Argument: "FILE", commands: Commands,
			Help: "Write the run's account as JSON.",
			set:  path(func(s *settings) *string { return &s.SummaryFile }),
		},
	}},
}
