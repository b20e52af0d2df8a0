package mysql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/row"
	"github.com/rowdelta/rowdelta/source"
)

func TestAProcedureAsAQuery(t *testing.T) {
	for rest, want := range map[string]string{
		"":                "<nil>",
		"SELECT 2 AS id;": "more than one result",
		"SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'late';": "late",
	} {
		s := newServer(t, "CREATE PROCEDURE p() BEGIN SELECT 1 AS id; "+rest+" END")
		src := must(s.OpenQuery(t.Context(), "CALL p()"))(t)
		err := row.Each(src.Blocks, func(source.Block) error { return nil })
		if check(t, src.Close()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("after %q: got %v, want %s", rest, err, want)
		}
	}
}
