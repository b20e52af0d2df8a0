package mysql_test

import (
	"slices"
	"testing"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

func readAll(t *testing.T, src *source.Source) (rows []row.Row) {
	t.Helper()
	defer func() { check(t, src.Close()) }()
	for block, err := range src.Blocks {
		check(t, err)
		cursor := must(block.Format.Open(block))(t)
		for record := new(source.Record); must(cursor.Next(record))(t); {
			r := make(row.Row, len(record.Fields))
			for i, field := range record.Fields {
				if field != nil {
					r[i] = row.Of(string(field))
				}
			}
			rows = append(rows, r)
		}
	}
	return rows
}

func TestQueryGivesWhatTheTableHolds(t *testing.T) {
	for _, test := range boundaries {
		t.Run(test.declared, func(t *testing.T) {
			s := newServer(t).with("time_zone=%27%2B05:45%27")
			if test.mariaDBOnly && !s.isMariaDB() {
				t.Skip("only MariaDB has this type")
			}
			s.exec("CREATE TABLE t (v " + test.declared + " NULL)")
			rows := slices.Collect(slices.Chunk(append(row.New(test.values...), row.Null), 1))
			l := s.load()
			write(t, l, inserts(rows...)...)
			commit(t, l)
			wantRows(t, readAll(t, must(s.OpenTable(t.Context(), "t", ""))(t)), rows...)
			wantRows(t, readAll(t, must(s.OpenQuery(t.Context(), "SELECT v FROM t"))(t)), rows...)
		})
	}
}
