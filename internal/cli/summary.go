package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/report"
)

// describe returns the closing summary for people.
func describe(s rowdelta.Summary) string {
	var b strings.Builder
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "  %-8s %s\n", label, report.Escape(text))
		}
	}
	fmt.Fprintln(&b, report.Escape(headline(s)))
	if s.Command == rowdelta.Check {
		for _, f := range s.Findings {
			line(humanize.Comma(f.Count), fmt.Sprintf("%s, for example at %s", f.Kind, f.Example))
		}
		return b.String()
	}
	line("rows", cmp.Or(counted(append(verdicts(s), tally{s.Duplicate, "duplicate"}, tally{s.Invalid, "invalid"})...), "none"))
	if s.Command != rowdelta.Diff {
		label := "wrote"
		if s.DryRun {
			label = "planned"
		}
		line(label, writes(s))
	}
	line("changed", listed(s.ChangedByColumn, humanize.Comma))
	line("rounded", listed(s.RoundedByColumn, humanize.Comma))
	line("sums", listed(s.Sums, func(sum rowdelta.Decimal) string { return string(sum) }))
	line("added", strings.Join(s.AddedColumns, ", "))
	if s.Command == rowdelta.Diff {
		line("only old", strings.Join(s.TargetOnly, ", "))
		line("only new", strings.Join(s.SourceOnly, ", "))
	} else {
		line("left", suffixed(s.TargetOnly, " (only in the target)"))
		line("unused", suffixed(s.SourceOnly, " (the target generates it)"))
	}
	line("skipped", counted(tally{s.Skipped, "title or blank lines"}))
	line("cache", s.Cache)
	return b.String()
}

func headline(s rowdelta.Summary) string {
	notes := []string{fmt.Sprintf("%.2f s", s.Seconds)}
	if s.Mode != "" {
		notes = append(notes, string(s.Mode)+" mode")
	}
	text := fmt.Sprintf("%s %s → %s", s.Command, s.Source, s.Target)
	switch {
	case s.Command == rowdelta.Diff:
		text = fmt.Sprintf("diff: old is %s, new is %s", s.Target, s.Source)
	case s.Command == rowdelta.Check && s.Status == rowdelta.Done:
		text = fmt.Sprintf("check %s: %s keys, no faults", s.Target, humanize.Comma(s.Keys))
	case s.Command == rowdelta.Check:
		text = fmt.Sprintf("check %s: %s keys, some broken", s.Target, humanize.Comma(s.Keys))
	case s.DryRun && s.Created:
		text += ": dry run, the table would be created"
	case s.DryRun:
		text += ": dry run, nothing written"
	case s.Created:
		text += ": table created"
	}
	return text + " (" + strings.Join(notes, ", ") + ")"
}

type tally struct {
	n    int64
	noun string
}

func plural(n int64, noun string) tally { return tally{n, english.PluralWord(int(n), noun, "")} }

// counted lists the tallies that are not zero.
func counted(tallies ...tally) string {
	var parts []string
	for _, t := range tallies {
		if t.n > 0 {
			parts = append(parts, humanize.Comma(t.n)+" "+t.noun)
		}
	}
	return strings.Join(parts, ", ")
}

// verdicts counts the rows that were compared.
func verdicts(s rowdelta.Summary) []tally {
	return []tally{{s.New, "new"}, {s.Changed, "changed"}, {s.Deleted, "deleted"}, {s.Identical, "identical"}}
}

func writes(s rowdelta.Summary) string {
	return cmp.Or(counted(plural(s.Inserts, "insert"), plural(s.Updates, "update"), plural(s.Deletes, "delete")), "nothing")
}

func listed[T any](byColumn map[string]T, spell func(T) string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byColumn)) {
		parts = append(parts, name+" "+spell(byColumn[name]))
	}
	return strings.Join(parts, ", ")
}

func suffixed(names []string, suffix string) string {
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, ", ") + suffix
}
