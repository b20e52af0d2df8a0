package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

// TestMain puts this program on PATH as rowdelta.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rowdelta": func() { os.Exit(Main()) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}

// status, as in "status 2 sync a.csv", runs rowdelta and checks its exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	if got := exitStatus(ts.Exec("rowdelta", args[1:]...)); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d", got)
	}
}

// exitStatus is negative if the program did not start or was killed.
func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}
