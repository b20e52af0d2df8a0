package jobs_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/jobs"
)

const rows = "id,name\n1,Ann\n2,Bo\n"

func runner(t *testing.T, all []jobs.Definition, shared jobs.Shared) *jobs.Runner {
	t.Helper()
	r, err := jobs.NewRunner(all, shared)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestHowManyRunAtOnce(t *testing.T) {
	for _, c := range []struct {
		name, keys             string // of each of six jobs, with N for its number
		parallel, memory, want int
	}{
		{"parallel", "target: 'N.db#t'", 4, 512 << 20, 4},
		{"one SQLite file", "target: 'wh.db#tN'", 4, 512 << 20, 1},
		{"own memory", "target: 'N.db#t', memory: 200MiB", 4, 512 << 20, 2},
		{"more than the budget", "target: 'N.db#t', memory: 1GB", 4, 512 << 20, 1},
		{"least share", "target: 'N.db#t'", 6, 100 << 20, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			lines := []string{"defaults: {command: sync, source: a.csv, key: id}", "jobs:"}
			for i := range 6 {
				lines = append(lines, strings.ReplaceAll("  jobN: {"+c.keys+"}", "N", fmt.Sprint(i)))
			}
			r := runner(t, load(t, strings.Join(lines, "\n"), "a.csv", rows), jobs.NewShared())
			r.Parallel, r.Memory = c.parallel, c.memory
			running, most := map[string]bool{}, 0
			results := r.Run(t.Context(), func(r jobs.Result) {
				if running[r.Name] = true; r.State != jobs.Running {
					delete(running, r.Name)
				}
				most = max(most, len(running))
			})
			equal(t, "status", jobs.Worst(results), rowdelta.Done)
			equal(t, "jobs at once", most, c.want)
		})
	}
}

func TestCancelSkipsTheRest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	all := load(t, oneJob+"    key: id\n  b: {target: 'wh.db#b', key: id}", "a.csv", rows)
	results := runner(t, all, jobs.NewShared()).Run(ctx, func(r jobs.Result) {
		if r.State == jobs.Succeeded {
			cancel()
		}
	})
	equal(t, "second job", results[1], jobs.Result{Name: "b", State: jobs.Skipped, Reason: "the run was interrupted"})
	equal(t, "status", jobs.Worst(results), rowdelta.Failed)
}

func TestAuditKeepsARerunFromLoadingTwice(t *testing.T) {
	all := load(t, oneJob+"    key: id\n    generated-key: sk\n    map-op: identical=insert\n    audit: runs", "a.csv", rows)
	first := jobs.NewShared()
	var got []string
	for _, shared := range []jobs.Shared{first, first, jobs.NewShared()} {
		s := runner(t, all, shared).Run(t.Context(), nil)[0].Summary
		got = append(got, fmt.Sprint(s.Error, s.Repeated, s.Identical))
	}
	equal(t, "repeated, identical", got, []string{"false 0", "true 0", "false 2"})
}

func Example() {
	all, err := jobs.Load("../examples/jobs.yaml")
	if err != nil {
		log.Fatal(err)
	}
	chosen, err := jobs.Select(all, []string{"stage_*"})
	if err != nil {
		log.Fatal(err)
	}
	shared := jobs.NewShared()
	shared.DryRun = true
	runner, err := jobs.NewRunner(chosen, shared)
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range runner.Run(context.Background(), nil) {
		fmt.Println(result.Name, result.State)
	}
	// Output: stage_stores succeeded
}
