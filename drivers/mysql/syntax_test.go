package mysql_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/drivers/mysql"
	"github.com/rowdelta/rowdelta/row"
)

func TestLiteral(t *testing.T) {
	for _, test := range []struct {
		of         row.Type
		text, want string
	}{
		{row.Type{}, "it's", `'it''s'`},
		{row.Type{}, "é", `_utf8mb4 'é'`},
		{row.Type{}, `a\`, `_utf8mb4 X'615c'`},
		{row.Type{Kind: row.Decimal}, "-1.50", "-1.50"},
		{row.Type{Kind: row.Integer}, "1 OR 1", "'1 OR 1'"},
		{row.Type{Kind: row.Float, Bits: 32}, "0.1", "1.0000000149011612e-01"},
		{row.Type{Kind: row.Float}, "Infinity", "'Infinity'"},
		{row.Type{Kind: row.Binary}, `\x`, "X''"},
		{row.Type{Kind: row.Instant}, "1970-01-01 00:01:00.05+00", "FROM_UNIXTIME(60.050000)"},
		{row.Type{Kind: row.Instant}, "0000-00-00 00:00:00+00", "'0000-00-00 00:00:00'"},
	} {
		if got := (mysql.Dialect{}).Literal(&drivers.Column{Column: row.Column{Type: test.of}}, row.Of(test.text)); got != test.want {
			t.Errorf("%s %q: got %s, want %s", test.of.Kind, test.text, got, test.want)
		}
	}
}

func TestLiteralSuitsAnyClient(t *testing.T) {
	s := newServer(t)
	s.DB.SetMaxOpenConns(1)
	for _, mode := range []string{"", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES"} {
		s.exec("SET NAMES latin1", "SET sql_mode = '"+mode+"'")
		for _, text := range awkwardTexts {
			got := s.texts("SELECT HEX(" + s.Dialect.Literal(&drivers.Column{}, row.Of(text)) + ")")
			wantTexts(t, got, strings.ToUpper(hex.EncodeToString([]byte(text))))
		}
	}
}

func TestScriptStoresWhatALoadWould(t *testing.T) {
	s := newServer(t, "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, é text, d date, m timestamp NULL) CHARACTER SET utf8mb4")
	rows := []row.Row{row.New("0", "", "0000-00-00", "2026-10-25 00:30:00+00"), row.New("1", "😀\\;", "2026-01-31", "2026-10-25 01:30:00+00")}
	var script strings.Builder
	l := s.load()
	check(t, l.Script(&script, row.Stream(inserts(rows...)...)))
	l.Session.Close()
	for _, mode := range []string{"", "TRADITIONAL,NO_BACKSLASH_ESCAPES"} {
		s.with("multiStatements=true").exec("DELETE FROM t; SET NAMES latin1; SET sql_mode = '" + mode + "';" + script.String())
		l = s.load()
		wantRows(t, scan(t, l), rows...)
		l.Session.Close()
	}
}

func TestClassify(t *testing.T) {
	answer := func(number uint16, state string) error {
		return fmt.Errorf("wrapped: %w", &gomysql.MySQLError{Number: number, SQLState: [5]byte([]byte(state))})
	}
	for err, want := range map[error]drivers.Fault{
		errors.New("broken pipe"): drivers.Unanswered,
		answer(1053, "08S01"):     drivers.Unanswered,
		answer(1927, "70100"):     drivers.Unanswered,
		answer(1213, "40001"):     drivers.Conflict,
		answer(1062, "23000"):     drivers.Taken,
		answer(1366, "HY000"):     drivers.BadValue,
		answer(3140, "22032"):     drivers.BadValue,
		answer(1452, "23000"):     drivers.Rejected,
		answer(1064, "42000"):     drivers.Rejected,
	} {
		if got := (mysql.Dialect{}).Classify(err); got != want {
			t.Errorf("%v: got %d, want %d", err, got, want)
		}
	}
}
