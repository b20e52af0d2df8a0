package changefile

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/modes"
	"github.com/rowdelta/rowdelta/row"
)

// Write saves a load's changes, in key order. It looks their keys up, to count each key's rows; and
// if they were Applied, to save the rows as the server stored them, with its keys and defaults.
func Write(ctx context.Context, w io.Writer, h Header, l *drivers.Loader, changes row.Changes, o modes.Options) error {
	whole := *l.View
	whole.Where = ""
	schema := l.Table.Schema()
	width, restamped := len(schema), h.restamped(schema)
	groups, err := modes.Gather(ctx, row.Map(changes, func(change row.Change) (row.Record, error) {
		change.After = change.After[:min(len(change.After), width)]
		if change.Op == row.Update && len(restamped) > 0 {
			change.After = slices.Clone(change.After)
			for _, c := range restamped {
				change.After[c] = row.Unset // Only the server knows.
			}
		}
		return entry{Change: change}.record(0), nil
	}), &whole, o)
	if err != nil {
		return err
	}
	defer groups.Close()
	generated, _ := schema.FindOptional("", h.GeneratedKey)
	return write(w, h, schema, row.Expand(groups.All(), func(g row.Group) ([]entry, error) {
		entries := counted(g, h.Applied)
		if !h.Applied {
			return entries, nil
		}
		if c := generated; c != row.None {
			slices.SortFunc(g.Target, func(a, b row.Row) int { return schema[c].Type.Compare(b[c], a[c]) })
		}
		readBack(entries, g.Target, schema.Except(), l.Identity)
		return entries, nil
	}))
}

// counted returns a key's entries with its numbers of rows.
func counted(g row.Group, applied bool) []entry {
	entries := make([]entry, len(g.Source))
	var net drivers.Written
	for i, r := range g.Source {
		entries[i] = entryOf(r)
		net.Count(entries[i].Op)
	}
	before, growth := int64(len(g.Target)), net.Inserts-net.Deletes
	if applied {
		before -= growth
	}
	for i := range entries {
		entries[i].rowsBefore, entries[i].rowsAfter = before, before+growth
	}
	return entries
}

// readBack replaces each After by the stored row that it became: one that agrees in all columns, or
// if a trigger has changed some, in the identity. Keys that the server assigned grow, so the last
// insert takes the first such row, which has the largest.
func readBack(entries []entry, stored []row.Row, all, identity []int) {
	for i := range slices.Backward(entries) {
		e := &entries[i]
		for _, columns := range [][]int{all, identity} {
			if found := slices.IndexFunc(stored, func(r row.Row) bool { return e.After != nil && len(r.Differs(e.After, columns)) == 0 }); found >= 0 {
				e.After = stored[found]
				stored = slices.Delete(stored, found, found+1)
				break
			}
		}
	}
}

func write(to io.Writer, h Header, schema row.Schema, entries iter.Seq2[entry, error]) error {
	w := &writer{out: bufio.NewWriter(to), schema: schema}
	if err := w.line(h); err != nil {
		return err
	}
	if err := row.Each(entries, w.entry); err != nil {
		return err
	}
	if err := w.line(map[string]end{"end": w.end}); err != nil {
		return err
	}
	return w.out.Flush()
}

type writer struct {
	out    *bufio.Writer
	schema row.Schema
	end    end
	text   []byte
}

func (w *writer) line(value any) error {
	if err := json.MarshalWrite(w.out, value); err != nil {
		return err
	}
	return w.out.WriteByte('\n')
}

func (w *writer) entry(e entry) (err error) {
	w.end.count(e.Op)
	w.text = fmt.Appendf(w.text[:0], `{"op":"%s","key_rows":[%d,%d]`, e.Op, e.rowsBefore, e.rowsAfter)
	if e.Op == row.Insert {
		w.text = fmt.Appendf(w.text, `,"position":%d`, e.Position)
	}
	if err := w.appendRow("before", e.Before); err != nil {
		return err
	}
	if err := w.appendRow("after", e.After); err != nil {
		return err
	}
	_, err = w.out.Write(append(w.text, "}\n"...))
	return err
}

func (w *writer) appendRow(name string, r row.Row) (err error) {
	if r == nil {
		return nil
	}
	w.text = append(append(append(w.text, `,"`...), name...), `":{`...)
	for i, v := range r {
		if v == row.Unset {
			continue
		}
		if w.text[len(w.text)-1] != '{' {
			w.text = append(w.text, ',')
		}
		w.text, _ = jsontext.AppendQuote(w.text, w.schema[i].Name) // The header has shown that it is UTF-8.
		if w.text = append(w.text, ':'); v == row.Null {
			w.text = append(w.text, "null"...)
		} else if w.text, err = jsontext.AppendQuote(w.text, v.Text()); err != nil {
			return fmt.Errorf("--changes cannot hold %s, which is not UTF-8", w.schema.Describe(r, []int{i}))
		}
	}
	w.text = append(w.text, '}')
	return nil
}
