package bind

import (
	"slices"

	"github.com/rowdelta/rowdelta/compare"
	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/feed"
	"github.com/rowdelta/rowdelta/internal/job"
	"github.com/rowdelta/rowdelta/internal/rules"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// A Side is one of a diff's datasets.
type Side struct {
	// Source describes it. Its rows are not read here.
	*source.Source
	InDatabase, IsTable bool
	// Inferred has the columns with the types of their values, if the sides [NeedInference].
	Inferred row.Schema
}

// NeedInference reports whether only the values of two sides can tell what types to compare by.
// Two delimited files compare as text.
func NeedInference(a, b *source.Source) bool {
	return a.Untyped && b.Untyped && (a.Delimiter == 0 || b.Delimiter == 0)
}

// DiffInputs are what a diff's binding is made from.
type DiffInputs struct {
	Mapping  job.Mapping
	Old, New Side
	// Table is OLD, if that is a table.
	Table Target
	// Unchanged asks for the identical rows too, and Script for the writes that bring OLD to NEW.
	Unchanged, Script bool
	Locate            row.Locator
}

// A Diff is the binding of a diff. Its Feed reads NEW, into OLD's columns and then those that only NEW has.
type Diff struct {
	Binding
	// OldFeed reads OLD.
	OldFeed feed.Binding
	// InPlace says that OLD, a table, can be scanned and looked up as a load's target is. That is
	// quicker than OldFeed, but possible only where the server's types and collation hide nothing.
	InPlace bool
	// ByColumns says that both feeds can be read as a [feed.Columnar].
	ByColumns bool
	// Shown are the columns of the report, and Key those of them that name a row. The feeds may
	// pair rows by copies of these.
	Shown, Key []int
	// Unmatched names the columns whose absence from one side is a difference.
	Unmatched []string
}

// NewDiff returns the binding of a diff.
func NewDiff(in DiffInputs) (Diff, error) {
	m, old := &in.Mapping, in.Old.Columns
	src, err := in.matchNames()
	if err != nil {
		return Diff{}, err
	}
	b, err := newBinding(m, in.layout(src), src)
	if err != nil {
		return Diff{}, err
	}
	b.Feed.Exact, b.Feed.EmptyIsNull = true, in.Old.BlankIsNull && in.New.BlankIsNull
	b.SourceOnly = b.Feed.Schema[len(old):].Names()
	onlyOld := b.unsupplied()
	dropped := slices.DeleteFunc(slices.Clone(onlyOld), func(c int) bool { return !containsName(m.Drop, old[c].Name) })
	b.TargetOnly = slices.DeleteFunc(slices.Clone(onlyOld), func(c int) bool { return slices.Contains(dropped, c) })
	if err := in.bindKey(b, src); err != nil {
		return Diff{}, err
	}
	if _, err := old.Find("--compare (in OLD)", m.Compare...); err != nil {
		return Diff{}, err
	}
	if err := b.chooseCompared(m, old.Except(onlyOld, []int{old.Index(m.GeneratedKey)})); err != nil {
		return Diff{}, err
	}
	d := Diff{Shown: b.Feed.Schema.Except(dropped), Key: b.Feed.Key, Unmatched: in.unmatched(b)}
	d.OldFeed = in.bindFeeds(b)
	if in.Table.Table != nil {
		d.InPlace = comparesInPlace(m, b, in.Table.Table)
		b.pairWithTable(m, in.Table.Table)
	}
	b.Pairing = modes.Options{
		Schema: b.Feed.Schema, Key: b.Feed.Key, Deletions: true, Exhaustive: in.Unchanged,
		Overlap: true, KnownKeysOnly: true, Ranked: b.Pairing.Ranked,
	}
	err = in.bindRules(b, onlyOld)
	in.foldKey(b, &d)
	d.ByColumns = in.markHashed(&d.OldFeed, &b.Feed)
	d.Binding = *b
	return d, err
}

// matchNames applies --rename and --drop to NEW, and spells all names as in OLD. A dropped column
// need be in only one of the sides, so the mapping's Drop is left with those of OLD.
func (in *DiffInputs) matchNames() (src Source, err error) {
	m, oldSide, newSide := in.Mapping, newSpeller(in.Old.Columns, in.New.Columns), newSpeller(in.New.Columns, in.Old.Columns)
	inOld, both := oldSide.spellAll(m.Drop), slices.Concat(in.Old.Columns, in.New.Columns)
	m.Drop = nil
	for i, name := range newSide.spellAll(in.Mapping.Drop) {
		if newSide.index.Index(name) != row.None {
			m.Drop = append(m.Drop, name)
		} else if _, err := both.Find("--drop", inOld[i]); err != nil {
			return Source{}, err
		}
	}
	in.Mapping, src, err = matchNames(m, in.Old.Columns, in.New.Source)
	in.Mapping.Drop = inOld
	return src, err
}

func (in *DiffInputs) bindKey(b *Binding, src Source) error {
	m, old := &in.Mapping, in.Old.Columns
	oldKey := in.Table.DefaultKey
	if in.Table.Table == nil {
		oldKey = old.Pick(in.Old.Key).Names()
	}
	key, err := src.businessKey(m, oldKey, append([]string{m.GeneratedKey}, b.SourceOnly...))
	if err != nil {
		return err
	}
	if _, err := old.Find("--key (in OLD)", key...); err != nil {
		return err
	}
	b.Feed.Key, err = b.supplied(m, "--key", key...)
	return err
}

// unmatched names the columns that one side lacks, unless the job leaves them out. As in a load, a
// file may lack columns of a table.
func (in *DiffInputs) unmatched(b *Binding) (names []string) {
	m := &in.Mapping
	if !in.Old.InDatabase || in.New.InDatabase {
		names = b.Names(b.TargetOnly)
	}
	if !in.New.InDatabase || in.Old.InDatabase {
		names = append(names, b.SourceOnly...)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return len(m.Compare) > 0 || containsName(m.Ignore, name) || row.SameName(m.GeneratedKey, name)
	})
}

// bindFeeds returns the feed of OLD. Where only a table's server knows a type, it has that server
// spell the other side's text.
func (in *DiffInputs) bindFeeds(b *Binding) feed.Binding {
	old := b.Feed
	old.Schema, old.Inputs, old.Sums, old.Undivertible = old.Schema[:len(in.Old.Columns)], make([]feed.Input, len(in.Old.Columns)), nil, true
	for i, c := range old.Schema {
		opaque := c.Type.Kind == row.Opaque && b.Feed.Inputs[i].Field != row.None
		old.Inputs[i] = feed.Input{Field: i, ServerChecked: opaque && in.Old.IsUntyped(i) && in.New.IsTable}
		b.Feed.Inputs[i].ServerChecked = opaque && in.New.IsUntyped(b.Feed.Inputs[i].Field) && in.Old.IsTable
		if _, given := GivenType(&in.Mapping, c.Name); c.Type.Kind.Numeric() && b.Feed.Inputs[i].Field != row.None && !given {
			old.Inputs[i].LeadingZeroIsText, b.Feed.Inputs[i].LeadingZeroIsText = in.Old.storesText(i), in.New.storesText(b.Feed.Inputs[i].Field)
		}
	}
	return old
}

// storesText reports whether a column is a database's text, in which 007 is a code and not a number.
func (s Side) storesText(column int) bool {
	return s.InDatabase && !s.IsUntyped(column) && s.Columns[column].Type.Kind == row.Text
}

func comparesInPlace(m *job.Mapping, b *Binding, t *drivers.Table) bool {
	for i, c := range t.Columns {
		if compared := b.Feed.Schema[i].Type; compared.Kind != c.Type.Kind || compared.Kind == row.Text && compared.Padded != c.Type.Padded {
			return false
		}
	}
	// A key that the server matches loosely finds only its own row if it is unique.
	lookup := LookupOptions(t, b.Feed.Key)
	nullable := slices.ContainsFunc(t.Pick(b.Feed.Key), func(c drivers.Column) bool { return !c.NotNull })
	return len(m.ColumnTypes) == 0 && !b.Feed.ChecksOnServer() && (!lookup.Inexact || lookup.Unique && !nullable)
}

func (in *DiffInputs) bindRules(b *Binding, onlyOld []int) error {
	m := &in.Mapping
	comparer, err := b.newComparer(m, in.Locate)
	if err != nil {
		return err
	}
	b.Rules = rules.Chain{rules.WidenOld(len(b.Feed.Schema)), rules.Compare{Comparer: comparer}}
	if m.GeneratedKey == "" && m.Duplicates != compare.DuplicatesAll && !in.Script {
		b.Rules[1] = rules.CompareDistinct{Compare: rules.Compare{Comparer: comparer}, Policy: m.Duplicates, Old: in.Old.Name}
	}
	meaning := rules.ByMeaning{EmptyIsNull: b.Feed.EmptyIsNull || m.Trim, JSON: in.jsonColumns(b), Fold: in.fold()}
	if meaning.Tolerances, err = in.tolerances(b); err != nil {
		return err
	}
	b.Rules = append(b.Rules, meaning)
	if len(onlyOld) > 0 {
		b.Rules = append(b.Rules, rules.OnlyOld(onlyOld))
	}
	if in.Script {
		b.Supplied = in.Old.Columns.Except(onlyOld)
		b.Rules = append(b.Rules, rules.FitOld{Schema: inZone(in.Old.Columns, m.Timezone), Key: b.Feed.Key})
		b.netRepeatedKeys(m)
		b.identify(m, b.GeneratedKey)
	}
	return nil
}

// jsonColumns returns the compared columns that may hold JSON: those of a server's own types, and
// the text of files that can nest values.
func (in *DiffInputs) jsonColumns(b *Binding) []int {
	nests := func(s Side) bool { return !s.InDatabase && s.Delimiter == 0 }
	return slices.DeleteFunc(slices.Clone(b.Compared), func(c int) bool {
		column := b.Feed.Schema[c]
		_, given := GivenType(&in.Mapping, column.Name)
		return given || column.Type.Kind != row.Opaque && (column.Type.Kind != row.Text || !nests(in.Old) && !nests(in.New))
	})
}
