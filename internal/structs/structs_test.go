package structs_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/rowdelta/rowdelta/internal/rowtest"
	"github.com/rowdelta/rowdelta/internal/structs"
	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

// read returns a "name kind value" for every field of every item.
func read[T any](items ...T) (cells []string, err error) {
	src, err := structs.Source(row.Stream(items...))
	if err != nil {
		return nil, err
	}
	err = row.Each(src.Blocks, func(block source.Block) error {
		cursor, err := block.Format.Open(block)
		if err != nil {
			return err
		}
		for record := (source.Record{}); ; {
			if more, err := cursor.Next(&record); !more {
				return err
			}
			for i, field := range record.Fields {
				if field == nil {
					field = []byte("NULL")
				}
				cells = append(cells, fmt.Sprintf("%s %s %s", src.Columns[i].Name, src.Columns[i].Type.Kind, field))
			}
		}
	})
	return cells, err
}

type cents int

func (c *cents) Value() (driver.Value, error) {
	if *c < 0 {
		return nil, errors.New("negative")
	}
	return fmt.Appendf(nil, "%d.%02d", *c/100, *c%100), nil
}

type Address struct{ City string }

func TestFields(t *testing.T) {
	type item struct {
		ID uint64 `db:"item_id"`
		*Address
		Skipped chan int `db:"-"`
		hidden  int
		Ratio   float32
		Open    bool
		Note    *string
		Count   sql.NullInt32
		Since   sql.Null[time.Time]
		Price   cents
		Photo   []byte
		Extra   json.RawMessage
	}
	midnight := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.FixedZone("", 3600))
	got, err := read(&item{
		ID: 1 << 63, Address: &Address{"Kiel"}, hidden: 1, Ratio: 0.1, Open: true, Note: new(""), Count: sql.NullInt32{Valid: true},
		Since: sql.Null[time.Time]{V: midnight, Valid: true}, Price: 150, Photo: []byte{0, 255}, Extra: json.RawMessage(`{"a":1}`),
	}, &item{})
	want := []string{
		"item_id integer 9223372036854775808", "city text Kiel", "ratio float 0.1", "open boolean true", "note text ", "count integer 0",
		"since timestamptz 2026-03-01 00:00:00+01:00:00", "price text 1.50", `photo binary \x00ff`, `extra text {"a":1}`,
		"item_id integer 0", "city text NULL", "ratio float 0", "open boolean false", "note text NULL", "count integer NULL",
		"since timestamptz NULL", "price text 0.00", "photo binary NULL", "extra text NULL",
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and the error %v\nwant %q", got, err, want)
	}
}

func TestFailures(t *testing.T) {
	_, err := read(1)
	rowtest.ExpectError(t, err, "must be structs")
	_, err = read(struct{ Tags []string }{})
	rowtest.ExpectError(t, err, "field Tags cannot be a column")
	_, err = read(struct {
		Address
		Town string `db:"city"`
	}{})
	rowtest.ExpectError(t, err, "field Town repeats the column city")
	_, err = read[*Address](nil)
	rowtest.ExpectError(t, err, "one is nil")
	_, err = read(struct{ Price cents }{-1})
	rowtest.ExpectError(t, err, "field Price: negative")
}
