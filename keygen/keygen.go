// Package keygen gives inserted rows their generated keys, as the Key_Generation transform of
// SAP BODS does. Keys from a table's maximum are safe for as long as the load holds the table's lock.
package keygen

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/rowdelta/rowdelta/row"
)

// batchSize is how many keys are asked for at once, since a sequence costs a round trip.
// Large rows end a batch sooner, at batchBytes.
const batchSize, batchBytes = 4096, 8 << 20

// A Supply returns the next n keys. It is never asked for more than will be used.
type Supply func(n int) ([]int64, error)

// After supplies the keys that follow last, in steps of a positive increment. They are at least 1,
// since lower keys mark placeholder rows.
func After(last, increment int64) Supply {
	last = max(last, 0)
	return func(n int) ([]int64, error) {
		if increment <= 0 {
			return nil, errors.New("--generated-key-increment must be positive")
		}
		keys := make([]int64, n)
		for i := range keys {
			if last > math.MaxInt64-increment {
				return nil, fmt.Errorf("the key after %d would overflow 64 bits", last)
			}
			last += increment
			keys[i] = last
		}
		return keys, nil
	}
}

// A Generator numbers inserts.
type Generator struct {
	position int
	column   row.Column
	supply   Supply
}

// New returns a Generator for the named column of the schema.
func New(schema row.Schema, column string, supply Supply) (*Generator, error) {
	found, err := schema.Find("--generated-key", column)
	if err != nil {
		return nil, err
	}
	g := &Generator{found[0], schema[found[0]], supply}
	if kind := g.column.Type.Kind; kind != row.Integer && kind != row.Decimal {
		return nil, fmt.Errorf("--generated-key: column %s holds %s, not whole numbers, and has no default", g.column.Name, kind)
	}
	return g, nil
}

// Changes gives each Insert the next key, in the order of the stream, and passes all changes on.
// A key that the column cannot hold is an error.
func (g *Generator) Changes(in row.Changes) row.Changes {
	return row.Expand(batches(in), g.number)
}

func (g *Generator) number(changes []row.Change) ([]row.Change, error) {
	var inserts []*row.Change
	for i := range changes {
		if changes[i].Op == row.Insert {
			inserts = append(inserts, &changes[i])
		}
	}
	if err := g.assign(inserts); err != nil {
		return nil, fmt.Errorf("generating a key for column %s: %w", g.column.Name, err)
	}
	return changes, nil
}

func (g *Generator) assign(inserts []*row.Change) error {
	if len(inserts) == 0 {
		return nil
	}
	keys, err := g.supply(len(inserts))
	if err != nil {
		return err
	}
	if len(keys) != len(inserts) {
		return fmt.Errorf("the supply gave %d keys for %d rows", len(keys), len(inserts))
	}
	for i, insert := range inserts {
		insert.After = slices.Clone(insert.After)
		if insert.After[g.position], err = g.column.Type.Parse(strconv.FormatInt(keys[i], 10)); err != nil {
			return err
		}
	}
	return nil
}

// batches yields the changes in slices, each valid until the next. Only inserts make others wait.
func batches(in row.Changes) iter.Seq2[[]row.Change, error] {
	return row.Produce(func(emit func([]row.Change) error) error {
		var batch []row.Change
		size := 0
		err := row.Each(in, func(change row.Change) error {
			batch, size = append(batch, change), size+change.Before.Size()+change.After.Size()
			if len(batch) < batchSize && size < batchBytes && batch[0].Op == row.Insert {
				return nil
			}
			full := batch
			batch, size = batch[:0], 0
			return emit(full)
		})
		if err != nil {
			return err
		}
		return emit(batch)
	})
}
