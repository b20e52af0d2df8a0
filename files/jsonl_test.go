package files

import (
	"fmt"
	"strings"
	"testing"
)

func TestJSONLines(t *testing.T) {
	runTextCases(t, "a.jsonl", []textCase{
		{name: "union of keys", text: `{"b":1}` + "\n" + `{"a":"x","b":null}` + "\n{}", want: "b|a\n1 1|~\n2 ~|x\n3 ~|~"},
		{name: "exact numbers", text: `{"a":1.50,"b":12345678901234567890,"c":-1E-7,"d":true}`, want: "a|b|c|d\n1 1.50|12345678901234567890|-1E-7|true"},
		{name: "decimal comma", text: `{"a":1.234,"b":"1.234","c":[1.5]}`, opts: Options{DecimalComma: true}, want: "a|b|c\n1 1,234|1.234|[1.5]"},
		{name: "strings", text: `{"\u00e4":"\"\ud83d\ude00\n","b":"","c":"null"}`, want: "ä|b|c\n1 \"😀\n||null"},
		{name: "nested", text: `{ "a" : { "x" : [ 1.0, "\u00e4 <b>" ] }, "b": [] }`, want: "a|b\n1 {\"x\":[1.0,\"ä <b>\"]}|[]"},
		{name: "as Windows saves it", text: "\ufeff{\"a\":1}\r\n\r\n {\"a\":2} \r\n", want: "a\n1 1\n2 blank\n3 2"},
		{name: "UTF-16", text: utf16Text(t, "{\"a\":\"ö\"}\n"), want: "a\n1 ö"},
		{
			name: "bad lines",
			text: strings.Join([]string{`{"a":1}`, `[1]`, `{"z":12`, `{"a":1}{"a":2}`, `{"a":1,"a":2}`, `{"a":NaN}`, `{"a":7}`}, "\n"),
			want: "a\n1 1\n2  ! not a JSON object\n3  ! the JSON object does not end on its line\n4  ! text follows the JSON object\n" +
				"5  ! the key \"a\" is repeated\n6  ! not JSON at byte 6: invalid character 'N' at start of value\n7 7",
		},
		{name: "indented JSON", text: "{\n  \"a\": 1\n}\n", want: "error: a.jsonl line 1: …one object on each line"},
		{name: "no keys", text: "{}\n", want: "error: a.jsonl has no keys"},
		{name: "no bytes", text: "", want: "error: a.jsonl is empty"},
		{name: "keys that differ by case", text: `{"id":1,"ID":2}`, want: `error: a.jsonl: columns 1 and 2 are both named "ID"`},
		{name: "not UTF-8", text: "{\"a\":1}\n{\"a\":\"\xf6\"}", want: "error: a.jsonl line 2: …--encoding"},
	})
}

func TestJSONKeysComeFromAllBlocksInOrder(t *testing.T) {
	filler := strings.Repeat(`{"id":"`+strings.Repeat("x", 1000)+`"}`+"\n", 1000)
	write(t, "a.jsonl", filler+`{"z":1}`+"\n"+filler+`{"y":2}`+"\n"+filler+`{"x":3}`)
	got := dump(t, "a.jsonl", Options{})
	if !strings.HasPrefix(got, "id|z|y|x\n") || !strings.HasSuffix(got, "\n3003 ~|~|~|3") {
		t.Errorf("got %.20q ... %q", got, got[len(got)-20:])
	}
}

func TestTooManyJSONKeys(t *testing.T) {
	var text strings.Builder
	for i := range maxColumns + 1 {
		fmt.Fprintf(&text, "{\"k%d\":1}\n", i)
	}
	write(t, "a.jsonl", text.String())
	expect(t, "a.jsonl", Options{}, "error: a.jsonl line 1 …more columns than the limit")
}
