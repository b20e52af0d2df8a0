package sqlserver

import (
	"fmt"
	"io"
	"strings"
	"testing"

	mssql "github.com/microsoft/go-mssqldb"

	"github.com/rowdelta/rowdelta/drivers"
)

func TestDataSourceName(t *testing.T) {
	for given, want := range map[string]string{
		"sqlserver://u:p%2F@host/inst?database=d":                 "sqlserver://u:p%2F@host/inst?app+name=rowdelta&database=d",
		"mssql://host?App+Name=mine&user+id=a@b":                  "sqlserver://host?App+Name=mine&user+id=a%40b",
		"sqlserver://host?TimeZone=Asia/Tokyo&guid+conversion=on": "sqlserver://host?app+name=rowdelta",
	} {
		if got, err := dataSourceName(given); got != want || err != nil {
			t.Errorf("%s became %s, %v; want %s", given, got, err, want)
		}
	}
}

func TestOpenShowsNoPassword(t *testing.T) {
	for _, url := range []string{
		"sqlserver://sa:secret%zz@host",
		"sqlserver://sa:secret/1@host",
		"sqlserver://sa:1/secret@host",
		"sqlserver://sa:1?secret@host",
		"sqlserver://sa:1#secret@host",
		"sqlserver://host?password=secret;1",
		"sqlserver://sa:secret@host?encrypt=perhaps",
		"sqlserver://sa:secret@host?fedauth=unknown",
		"server=host;password=secret",
	} {
		if _, err := Open(url); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want an error without the password", url, err)
		}
	}
}

func TestClassify(t *testing.T) {
	terminated := mssql.Error{Number: 3621, All: []mssql.Error{{Number: duplicateKey}, {Number: 3621}}}
	for _, test := range []struct {
		err  error
		want drivers.Fault
	}{
		{io.EOF, drivers.Unanswered},
		{mssql.Error{Number: 596, Class: 21}, drivers.Unanswered},
		{mssql.Error{Number: 207, Class: 16}, drivers.Rejected},
		{mssql.Error{Number: 245, Class: 16}, drivers.Rejected}, // a failed conversion, which rolls back
		{mssql.Error{Number: deadlock, Class: 13}, drivers.Conflict},
		{mssql.Error{Number: duplicateInIndex, Class: 14}, drivers.Taken},
		{terminated, drivers.Taken},
	} {
		if got := (Dialect{}).Classify(fmt.Errorf("wrapped: %w", test.err)); got != test.want {
			t.Errorf("%v is fault %d, want %d", test.err, got, test.want)
		}
	}
}
