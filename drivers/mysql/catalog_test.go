package mysql_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/drivers"
)

func TestDescribe(t *testing.T) {
	s := newServer(t, `CREATE TABLE t (
			id int AUTO_INCREMENT PRIMARY KEY,
			plain int,
			word varchar(9) COLLATE utf8mb4_general_ci DEFAULT 'NULL',
			code char(9) COLLATE utf8mb4_bin,
			padded varchar(9) COLLATE utf8mb4_bin,
			state enum('a') NOT NULL,
			made datetime DEFAULT CURRENT_TIMESTAMP,
			twice int AS (plain * 2),
			thrice int AS (plain * 3) STORED,
			UNIQUE (word(3)), UNIQUE (code(3)), KEY (plain, made), FULLTEXT (padded))`,
		"INSERT INTO t (word) VALUES ('a'), ('b'), ('c')")
	table := s.load().Table
	names := func(keep func(*drivers.Column) bool) []string { return table.Schema().Pick(table.Select(keep)).Names() }
	wantTexts(t, names(func(c *drivers.Column) bool { return c.Identity }), "id")
	wantTexts(t, names(func(c *drivers.Column) bool { return c.Computed }), "twice", "thrice")
	wantTexts(t, names(func(c *drivers.Column) bool { return c.Default }), "id", "word", "state", "made")
	wantTexts(t, names(func(c *drivers.Column) bool { return c.NotNull }), "id", "state")
	wantTexts(t, names(func(c *drivers.Column) bool { return c.Inexact }), "word", "padded", "state")
	alone := func(c *drivers.Column) []int { return []int{table.Schema().Index(c.Name)} }
	wantTexts(t, names(func(c *drivers.Column) bool { return table.Unique(alone(c)) }), "id", "code")
	wantTexts(t, names(func(c *drivers.Column) bool { return table.Indexed(alone(c)) }), "id", "plain", "word", "code")
	if !slices.Equal(table.PrimaryKey, []int{0}) || table.EstimatedRows == 0 || table.Cascades || table.Unwritable != "" {
		t.Errorf("got %+v", table)
	}
}

func TestDescribeFindsCascades(t *testing.T) {
	for rule, want := range map[string]bool{"CASCADE": true, "SET NULL": true, "RESTRICT": false} {
		s := newServer(t, "CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES t (id) ON DELETE "+rule+")")
		if got := s.load().Table.Cascades; got != want {
			t.Errorf("ON DELETE %s: Cascades is %t", rule, got)
		}
	}
}

func TestWhatCannotRollBackIsUnwritable(t *testing.T) {
	for statement, reason := range map[string]string{
		"CREATE TABLE t (id int) ENGINE = MyISAM": "MyISAM",
		"CREATE TABLE t (id int) ENGINE = MEMORY": "MEMORY",
		"CREATE VIEW t AS SELECT 1 AS id":         "view",
	} {
		if got := newServer(t, statement).load().Table.Unwritable; !strings.Contains(got, reason) {
			t.Errorf("%s: Unwritable is %q", statement, got)
		}
	}
}

func TestURLWithoutDatabase(t *testing.T) {
	s := newServer(t, "CREATE TABLE t (id int)")
	database := s.texts("SELECT DATABASE()")[0]
	bare := connect(t, strings.Replace(s.url, "/"+database, "/", 1))
	if _, err := bare.Begin(t.Context(), &drivers.Lock{Table: "t"}); err == nil || !strings.Contains(err.Error(), "names no database") {
		t.Errorf("a bare name gave %v", err)
	}
	name := drivers.Name(database + ".t")
	for lock, readOnly := range map[*drivers.Lock]bool{nil: true, {Table: name}: false} {
		session := must(bare.Begin(t.Context(), lock))(t)
		if must(session.Describe(t.Context(), name))(t).Missing || session.ReadOnly() != readOnly {
			t.Errorf("with lock %v: the table is missing, or ReadOnly is not %t", lock, readOnly)
		}
		session.Close()
	}
}

func TestRowEndIsNoPartOfAKey(t *testing.T) {
	s := newMariaDB(t, `CREATE TABLE t (id int PRIMARY KEY, began timestamp(6) GENERATED ALWAYS AS ROW START,
		ended timestamp(6) GENERATED ALWAYS AS ROW END, PERIOD FOR SYSTEM_TIME (began, ended)) WITH SYSTEM VERSIONING`)
	if table := s.load().Table; !slices.Equal(table.PrimaryKey, []int{0}) {
		t.Errorf("got %+v", table)
	}
}
