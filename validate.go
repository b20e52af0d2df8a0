package rowdelta

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/history"
	"github.com/rowdelta/rowdelta/internal/notation"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/report"
	"github.com/rowdelta/rowdelta/row"
)

// leastMemory is the smallest budget that buffers and pages leave any room in.
const leastMemory = 64 << 10

// Validate reports settings that cannot work, as far as that shows without opening anything.
func (j *Job) Validate() error {
	deletes := []Deletes{IgnoreDeletes, HardDeletes, SoftDeletes}
	if j.Command == History {
		deletes = []Deletes{IgnoreDeletes, CloseDeletes}
	}
	return cmp.Or(
		oneOf("the command", j.Command, Sync, History, Diff, Apply, Check),
		oneOf("--mode", j.Mode, modes.Auto, modes.Row, modes.Sorted, modes.Cached),
		oneOf("--duplicates", j.Duplicates, compare.DuplicatesError, compare.DuplicatesFirst, compare.DuplicatesLast, compare.DuplicatesAll),
		oneOf("--deletes", j.Deletes, deletes...),
		oneOf("--on-empty", j.OnEmpty, RefuseEmpty, ProceedEmpty, EmptyRow),
		oneOf("--same-instant", j.History.SameInstant, history.Keep, history.Correct),
		oneOf("--unchanged", j.Report.Unchanged, OldSide, NewSide),
		oneOf("--format", j.Report.Format, report.Table, report.CSV, report.JSONL, report.SQL, report.HTML, report.XLSX),
		j.notation().Validate(),
		j.checkCombinations(),
	)
}

func oneOf[T ~string](flag string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return fmt.Errorf("%s must be one of %s, not %s", flag, strings.Join(names, ", "), row.Quote(string(value)))
}

// A rule is a condition, and what to say if it holds.
type rule struct {
	holds   bool
	message string
}

func firstThatHolds(rules []rule) (message string) {
	if i := slices.IndexFunc(rules, func(r rule) bool { return r.holds }); i >= 0 {
		return rules[i].message
	}
	return ""
}

func (j *Job) checkCombinations() error {
	fromMissing := j.mapped(row.Delete)
	broken := firstThatHolds([]rule{
		{j.Target.isZero() || j.Source.isZero() && j.Command != Check, "the job needs a source and a target"},
		{j.Memory != 0 && j.Memory < leastMemory, "--memory is too small; give a size with its unit, such as 256MB"},
		{len(j.Key) > 1 && slices.Contains(j.Key, allColumns), "--key '*' cannot be combined with other columns"},
		{repeats(j.Key), "--key names a column twice"},
		{repeats(j.renamed()), "--rename names a source column twice; it can have one new name"},
		{j.Increment < 0, "--generated-key-increment must be positive"},
		{j.Increment != 0 && j.Sequence != "", "give --generated-key-increment or --generated-key-sequence, not both"},
		{(j.Deletes == SoftDeletes) != (j.DeletedColumn.Column != ""), "--deletes soft and --deleted-column need each other"},
		{j.DeleteLatestOnly && j.Deletes != HardDeletes && j.Deletes != SoftDeletes, "--delete-latest-only needs --deletes hard or soft"},
		{j.Command == Diff && j.Duplicates == compare.DuplicatesAll && j.Report.Format == report.SQL, "--format sql cannot take --duplicates all; use last"},
		{fromMissing != row.Delete && fromMissing != row.Discard && j.Deletes != HardDeletes, "--map-op delete=" + fromMissing.String() + " needs --deletes hard, which finds the rows"},
		{j.appends() && j.GeneratedKey == "", "a --map-op that inserts a second row for a key needs a --generated-key to tell them apart"},
		{slices.ContainsFunc(j.MapOps, func(m MapOp) bool { return m.To == row.Identical && m.From != row.Identical }), "--map-op maps to insert, update, delete or discard"},
		{j.OnEmpty != EmptyRow && slices.ContainsFunc(j.Set, func(s Set) bool { return s.When == OnEmptyRow }), "--set empty: needs --on-empty row"},
	})
	if broken = cmp.Or(broken, firstThatHolds(j.historyRules())); broken != "" {
		return errors.New(broken)
	}
	for _, set := range j.Set {
		if err := oneOf("the prefix of --set", set.When, OnInsert, OnUpdate, OnEmptyRow); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) historyRules() []rule {
	isHistory := j.Command == History
	hasHistoryOptions := !reflect.DeepEqual(j.History, history.Options{AsOf: j.History.AsOf}) // A sync takes AsOf too.
	return []rule{
		{isHistory && len(j.MapOps) > 0, "history takes no --map-op"},
		{!isHistory && j.Command != Check && hasHistoryOptions, "the History options are for the History and Check commands"},
		{isHistory && j.Duplicates == compare.DuplicatesAll && j.History.Effective == "", "history with --duplicates all needs --effective, to tell when each row took effect"},
		{j.History.AnyOrder && j.History.Effective == "", "--any-order needs --effective"},
	}
}

func repeats(names []string) bool {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return true
		}
	}
	return false
}

func (j *Job) renamed() (names []string) {
	for _, rename := range j.Rename {
		names = append(names, rename.From)
	}
	return names
}

// mapped returns what --map-op makes of an operation.
func (j *Job) mapped(op row.Op) row.Op {
	if i := slices.IndexFunc(j.MapOps, func(m MapOp) bool { return m.From == op }); i >= 0 {
		return j.MapOps[i].To
	}
	return op
}

// appends reports whether a Sync can give a key a further row.
func (j *Job) appends() bool {
	return slices.ContainsFunc(j.MapOps, func(m MapOp) bool { return m.From != row.Insert && m.To == row.Insert })
}

// Repeatable reports whether the job can be run again, on the same source, when nobody knows whether
// it has committed. It can if its audit table would tell. It can also if a second run would write
// nothing more, and replace no file that records the first.
func (j *Job) Repeatable() bool {
	if j.DryRun || j.Command == Diff || j.Command == Check || j.Audit != "" && j.RunID != "" {
		return true
	}
	rewrites := slices.ContainsFunc(j.MapOps, func(m MapOp) bool { return m.To != m.From && m.To != row.Discard })
	settles := j.Command != Apply && !j.DeleteLatestOnly && j.Duplicates != compare.DuplicatesAll && !rewrites
	return settles && j.ChangesFile == "" && j.Divert.Identical == ""
}

func (j *Job) findsDeletes() bool {
	return j.Command == Diff || j.Deletes != "" && j.Deletes != IgnoreDeletes
}

func (j *Job) notation() notation.Options {
	return notation.Options{Decimal: j.Decimal, DateFormat: j.DateFormat}
}
