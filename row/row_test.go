package row_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta/row"
)

func TestUnsetLeavesAValueAlone(t *testing.T) {
	stored, given := row.New("a", "b", ""), row.Row{row.Unset, row.Of("b"), row.Null}
	if got := stored.Differs(given, []int{0, 1, 2}); !slices.Equal(got, []int{2}) {
		t.Errorf("columns %v differ", got)
	}
	if got := stored.With(given); !slices.Equal(got, row.Row{row.Of("a"), row.Of("b"), row.Null}) {
		t.Errorf("merged, they are %q", got)
	}
}

func TestNamesMatchExactlyFirst(t *testing.T) {
	schema := row.Schema{{Name: "ID"}, {Name: "id"}, {Name: " Name "}}
	if got, err := schema.Find("--key", "id", "Id", "name"); err != nil || !slices.Equal(got, []int{1, 0, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := schema.Find("--key", "code"); err == nil || !strings.HasPrefix(err.Error(), `--key: there is no column "code"`) {
		t.Errorf("got %v", err)
	}
}

func TestFlagsFollowTheColumnsType(t *testing.T) {
	for name, want := range map[string]row.Row{"boolean": row.New("true", "false"), "(5,2)": row.New("1.00", "0.00"), "char(3)": row.New("Y", "N")} {
		flag, err := row.Flag{Column: "f"}.Bind("--flag", row.Schema{{Name: "f", Type: types[name]}})
		if err != nil || !slices.Equal(row.Row{flag.Yes, flag.No}, want) {
			t.Errorf("%s: got %v, %v", name, flag, err)
		}
	}
	if _, err := (row.Flag{Column: "f", Yes: "1", No: "01"}).Bind("--flag", row.Schema{{Name: "f", Type: types["bigint"]}}); err == nil {
		t.Error("a flag may say yes and no alike")
	}
}

func TestABrokenStreamDoesNotLookFinished(t *testing.T) {
	broken := errors.New("broken")
	numbers := row.Produce(func(emit func(int) error) error {
		if err := emit(1); err != nil {
			return err
		}
		return broken
	})
	negated := row.Map(numbers, func(n int) (int, error) { return -n, nil })
	doubled := row.Expand(negated, func(n int) ([]int, error) { return []int{n, n}, nil })
	var got []int
	err := row.Each(doubled, func(n int) error { got = append(got, n); return nil })
	if !errors.Is(err, broken) || !slices.Equal(got, []int{-1, -1}) {
		t.Errorf("got %v, %v", got, err)
	}
	stop := errors.New("stop")
	if err := row.Each(doubled, func(int) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("a reader that stops gets %v", err)
	}
}
