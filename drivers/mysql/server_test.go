package mysql_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/drivers/mysql"
	"github.com/rowdelta/rowdelta/internal/testdb"
	"github.com/rowdelta/rowdelta/row"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// A server is a database of one test's own.
type server struct {
	drivers.Database
	t   *testing.T
	url string
}

func newServer(t *testing.T, statements ...string) *server {
	t.Helper()
	s := connect(t, testdb.MySQL.New(t).Address)
	s.exec(statements...)
	return s
}

func newMariaDB(t *testing.T, statements ...string) *server {
	t.Helper()
	s := newServer(t)
	if !s.isMariaDB() {
		t.Skip("only MariaDB has this")
	}
	s.exec(statements...)
	return s
}

func connect(t *testing.T, url string) *server {
	t.Helper()
	return &server{drivers.Database{DB: testdb.MySQL.Connect(t, url).DB, Dialect: mysql.Dialect{}}, t, url}
}

// with connects to the same database again, with options.
func (s *server) with(options string) *server {
	s.t.Helper()
	if strings.Contains(s.url, "?") {
		return connect(s.t, s.url+"&"+options)
	}
	return connect(s.t, s.url+"?"+options)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *server) exec(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		must(s.DB.ExecContext(s.t.Context(), statement))(s.t)
	}
}

// texts returns a query's one column.
func (s *server) texts(query string) (texts []string) {
	s.t.Helper()
	check(s.t, s.DB.SelectContext(s.t.Context(), &texts, query))
	return texts
}

func (s *server) isMariaDB() bool { return strings.Contains(s.texts("SELECT VERSION()")[0], "MariaDB") }

// load begins a load of table t, whose key is its first column.
func (s *server) load() *drivers.Loader {
	s.t.Helper()
	session := must(s.Begin(s.t.Context(), &drivers.Lock{Table: "t"}))(s.t)
	s.t.Cleanup(session.Close)
	table := must(session.Describe(s.t.Context(), "t"))(s.t)
	view := &drivers.View{Session: session, Table: table, Key: []int{0}}
	for c := 1; c < len(table.Columns); c++ {
		view.Values = append(view.Values, c)
	}
	return &drivers.Loader{View: view, Identity: view.Key}
}

func write(t *testing.T, l *drivers.Loader, changes ...row.Change) {
	t.Helper()
	must(l.Load(t.Context(), row.Stream(changes...)))(t)
}

func commit(t *testing.T, l *drivers.Loader) {
	t.Helper()
	check(t, l.Session.Commit(t.Context()))
	l.Session.Close()
}

func inserts(rows ...row.Row) (changes []row.Change) {
	for _, r := range rows {
		changes = append(changes, row.Change{Op: row.Insert, After: r})
	}
	return changes
}

func update(before, after row.Row) row.Change {
	return row.Change{Op: row.Update, Before: before, After: after}
}

// scan returns the table's rows in order of key.
func scan(t *testing.T, l *drivers.Loader) (rows []row.Row) {
	t.Helper()
	check(t, l.ScanInOrder(t.Context(), func(_ int, batch *row.Batch) error {
		for i := range batch.Len() {
			key, values, _ := batch.At(i)
			rows = append(rows, row.Unpack(row.Unpack(nil, key), values))
		}
		return nil
	}))
	return rows
}

func wantRows(t *testing.T, got []row.Row, want ...row.Row) {
	t.Helper()
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("rows:\n got %.60q\nwant %.60q", got, want)
	}
}

func wantTexts(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
