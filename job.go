package rowdelta

import (
	"io"
	"time"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/files"
	"github.com/rowdelta/rowdelta/history"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// A Command is what a [Job] does.
type Command string

// The commands. The zero value is Sync.
const (
	Sync    Command = "sync"    // Bring Target in line with Source.
	History Command = "history" // The same, keeping old versions.
	Diff    Command = "diff"    // Report how Source (new) differs from Target (old).
	Apply   Command = "apply"   // Carry out Source, a change file or a flagged dataset, on Target.
	Check   Command = "check"   // Find broken history in Target.
)

// A Job is one run of one command. Its fields are the command line's flags, which
// docs/flags.md describes and error messages name. Zero values are the flags' defaults.
type Job struct {
	Command        Command
	Source, Target Dataset
	// Name labels the job in audit rows.
	Name string

	// File says how to read files. Decimal ('.' or ',') and DateFormat say how they write
	// numbers and dates. Timezone is that of times which name none; nil means UTC.
	File       files.Options
	Decimal    rune
	DateFormat string
	Timezone   *time.Location

	// Key is the business key: "*" for all source columns, none for the primary key.
	Key []string
	// Compare lists the columns that decide "changed", and Ignore those that do not.
	Compare, Ignore []string
	Rename          []Rename
	Drop            []string
	// AddColumns adds source columns that the target lacks. NoCreate makes a missing table an error.
	AddColumns, NoCreate bool
	// ColumnTypes overrides the types of created columns, and of files that are compared.
	ColumnTypes []ColumnType
	// TargetWhere is SQL that limits the target's rows in view.
	TargetWhere string
	Duplicates  compare.Duplicates
	Mode        modes.Mode
	// Cache is a folder in which to keep the target's index between runs.
	Cache string
	// Memory is the budget in bytes for rows and indexes. See [modes.DefaultMemory].
	Memory int
	// Shards is among how many processes [Cut] divides the comparison of a Sync or History.
	Shards int

	// GeneratedKey is the target's surrogate key. Inserts get the table's maximum plus
	// Increment, values from Sequence, or what the column gives itself.
	GeneratedKey string
	Increment    int64
	Sequence     string

	Deletes          Deletes
	DeleteLatestOnly bool
	DeletedColumn    row.Flag
	MapOps           []MapOp
	Set              []Set
	Checksum         Checksum
	// History configures History and Check. Its AsOf is also the time of [Now] in a Sync.
	History history.Options

	DryRun bool
	// MaxDeletes and MaxChanges refuse a load beyond them. Without MaxDeletes the limit is
	// 10% of the rows, or 10 rows if that is more.
	MaxDeletes, MaxChanges *Limit
	ExpectRows             *int64
	OnEmpty                OnEmpty
	Divert                 Divert
	// MaxInvalid limits diverted invalid rows. Nil means 1000.
	MaxInvalid *int64
	// Sum lists source columns to total.
	Sum []string
	// LockWait is how long to wait for another load of the table. Nil means ten minutes.
	LockWait *time.Duration
	// Audit names a table that gets one row per load.
	Audit string
	// RunID identifies the run in its audit row; the default is random. If the Audit table
	// already has it, the load has happened and is not done again.
	RunID string
	// ChangesFile and SummaryFile are files to write.
	ChangesFile, SummaryFile string

	// Reverse makes Apply undo a change file. FlagColumn is that of a flagged dataset.
	Reverse    bool
	FlagColumn string

	Report Report
	// Progress, if set, is called often, by one goroutine at a time.
	Progress func(Progress)
}

// A Rename gives a source column the target's name for it.
type Rename struct{ From, To string }

// A ColumnType overrides the type that would be chosen for a column.
type ColumnType struct {
	Column string
	Kind   row.Kind
}

// Deletes says what becomes of target rows whose key the source lacks.
type Deletes string

// The policies. The zero value is IgnoreDeletes.
const (
	IgnoreDeletes Deletes = "ignore"
	HardDeletes   Deletes = "hard"  // for Sync
	SoftDeletes   Deletes = "soft"  // for Sync, with [Job.DeletedColumn]
	CloseDeletes  Deletes = "close" // for History
)

// A MapOp turns one operation into another.
type MapOp struct{ From, To row.Op }

// A Set writes a constant, or [Now], into a column.
type Set struct {
	When          When
	Column, Value string
}

// Now is the [Set.Value] that stands for the run's one instant.
const Now = "@now"

// When says on which rows a [Set] applies.
type When string

// The kinds of row.
const (
	OnWrite    When = ""
	OnInsert   When = "insert"
	OnUpdate   When = "update"
	OnEmptyRow When = "empty" // the row that [EmptyRow] loads
)

// A Checksum is a column that gets Talend's CRC-32 of some source columns, or of all that are kept.
type Checksum struct {
	Column string
	Of     []string
}

// A Limit is a number of rows, or a percentage of the target's.
type Limit struct {
	Amount  float64
	Percent bool
}

// OnEmpty says what a source without rows means. By default it is refused if it would delete any.
type OnEmpty string

// The policies.
const (
	RefuseEmpty  OnEmpty = "refuse"
	ProceedEmpty OnEmpty = "proceed"
	EmptyRow     OnEmpty = "row"
)

// Divert names the CSV files that get source rows of these verdicts.
type Divert struct{ Identical, Duplicate, Invalid string }

// A Report is where Diff and Check write what they find, and a dry run its preview.
type Report struct {
	// File, or else Writer, gets the report. With neither, there is none.
	File   string
	Writer io.Writer
	// Format defaults to what File implies, else to CSV; for a preview, to a table.
	Format    report.Format
	Unchanged Side
	// Width and Color describe a terminal.
	Width int
	Color bool
}

// A Side chooses whose values a diff shows for identical rows. The zero value leaves them out.
type Side string

// The sides.
const (
	OldSide Side = "old"
	NewSide Side = "new"
)

// Progress is how far a run has come.
type Progress struct {
	// Stage is "waiting" for the lock, "reading" the source's start, "comparing", "planning" or "writing".
	Stage string
	// Rows counts the rows of this stage so far. Fraction is its part that is done, or negative
	// if that is unknown.
	Rows     int64
	Fraction float64
}
