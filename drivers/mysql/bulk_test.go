package mysql_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/row"
)

func numbered(n int, value string) []row.Row {
	rows := make([]row.Row, n)
	for i := range rows {
		rows[i] = row.New(strconv.Itoa(i), value)
	}
	return rows
}

func TestInsertSpansStatements(t *testing.T) {
	s := newServer(t, "CREATE TABLE t (id int, v longtext, sk int AUTO_INCREMENT PRIMARY KEY)")
	rows := numbered(3000, strings.Repeat("x", 300))
	rows[1500][1] = row.Of(strings.Repeat("y", 1<<20))
	for i := range rows {
		rows[i] = append(rows[i], row.Unset)
	}
	l := s.load()
	write(t, l, inserts(rows...)...)
	commit(t, l)
	wantTexts(t, s.texts("SELECT CONCAT(SUM(sk = id + 1), ' ', MAX(LENGTH(v))) FROM t"), "3000 1048576")
}

func TestNoValueIsAltered(t *testing.T) {
	for _, test := range []struct {
		declared, bad string
		fault         drivers.Fault
	}{
		{"varchar(3)", "abcd", drivers.BadValue},
		{"varchar(3)", "abc ", drivers.BadValue},
		{"varchar(3)", "\xff", drivers.BadValue},
		{"decimal(3,1)", "1.25", drivers.BadValue},
		{"tinyint", "128", drivers.BadValue},
		{"int", "1); --", drivers.BadValue},
		{"int, UNIQUE (id)", "1", drivers.Taken},
	} {
		l := newServer(t, "CREATE TABLE t (id int, v "+test.declared+")").with("sql_mode=%27%27&sql_notes=0").load()
		rows := numbered(30000, "1")
		rows[7] = row.New("6", test.bad)
		if _, err := l.Load(t.Context(), row.Stream(inserts(rows...)...)); err == nil || l.Session.Dialect.Classify(err) != test.fault {
			t.Errorf("%q into %s: got %v", test.bad, test.declared, err)
		}
	}
}

func TestGeneratedColumnMayRound(t *testing.T) {
	l := newServer(t, "CREATE TABLE t (id int, third decimal(3,1) AS (id / 3) STORED)").load()
	write(t, l, inserts(row.Row{row.Of("1"), row.Unset})...)
	wantRows(t, scan(t, l), row.New("1", "0.3"))
}

func TestErrorOfTheRowsIsReturned(t *testing.T) {
	l := newServer(t, "CREATE TABLE t (id int, v text)").load()
	broken := errors.New("the source broke off")
	keys := func(yield func(row.Row, error) bool) {
		for i := 0; i < 50000 && yield(row.New(strconv.Itoa(i)), nil); i++ {
			if i == 40000 {
				yield(nil, broken)
				return
			}
		}
	}
	if err := l.Lookup(t.Context(), keys, nil); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}

func TestRowBeyondThePacketLimit(t *testing.T) {
	s := newServer(t, "CREATE TABLE t (v longtext)")
	limit := must(strconv.Atoi(s.texts("SELECT @@max_allowed_packet")[0]))(t)
	if limit > 64<<20 {
		t.Skip("max_allowed_packet is too large to exceed")
	}
	_, err := s.load().Load(t.Context(), row.Stream(inserts(row.New(strings.Repeat("x", limit)))...))
	if err == nil || !strings.Contains(err.Error(), "max_allowed_packet") {
		t.Errorf("got %v", err)
	}
}

// Comparing every pair of rows would take far longer.
func TestJoinsWithoutAnIndexAreNotQuadratic(t *testing.T) {
	const n, patience = 20000, 10 * time.Second
	for _, declared := range []string{"int", "varchar(768)", "varchar(2000)", "longtext"} {
		t.Run(declared, func(t *testing.T) {
			s := newServer(t, "CREATE TABLE t (id "+declared+", v int)")
			if declared == "longtext" && s.isMariaDB() {
				t.Skip("MariaDB can neither index nor hash the TEXT of a derived table")
			}
			l := s.load()
			rows := numbered(n, "1")
			write(t, l, inserts(rows...)...)
			changes := make([]row.Change, n)
			for i, r := range rows {
				changes[i] = update(r, row.Row{r[0], row.Of("2")})
			}
			start := time.Now()
			write(t, l, changes...)
			if took := time.Since(start); took > patience {
				t.Errorf("took %s", took)
			}
		})
	}
}
