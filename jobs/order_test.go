package jobs_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/jobs"
)

// Whatever the graph and the timing, a job runs exactly if all that it needs has succeeded, and after that.
func TestOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []jobs.Definition
		fails, want := map[string]bool{}, map[string]jobs.State{}
		for i := range rapid.IntRange(1, 12).Draw(t, "jobs") {
			d := jobs.Definition{Name: fmt.Sprint(i)}
			want[d.Name] = jobs.Succeeded
			if fails[d.Name] = rapid.IntRange(0, 4).Draw(t, "fate") == 4; fails[d.Name] {
				want[d.Name] = jobs.Failed
			}
			for _, earlier := range all {
				if rapid.IntRange(0, 3).Draw(t, "edge") == 3 {
					if d.Needs = append(d.Needs, earlier.Name); want[earlier.Name] != jobs.Succeeded {
						want[d.Name] = jobs.Skipped
					}
				}
			}
			all = append(all, d)
		}
		order, got := jobs.NewOrder(rapid.Permutation(all).Draw(t, "file")), map[string]jobs.State{}
		for running := []string{}; ; {
			for d := order.Start(nil); d != nil; d = order.Start(nil) {
				if slices.ContainsFunc(d.Needs, func(need string) bool { return got[need] != jobs.Succeeded }) {
					t.Fatalf("%s started too early", d.Name)
				}
				running = append(running, d.Name)
			}
			if len(running) == 0 {
				break
			}
			i := rapid.IntRange(0, len(running)-1).Draw(t, "next")
			result := jobs.Ended(running[i], rowdelta.Summary{}, map[bool]error{true: errors.New("no")}[fails[running[i]]])
			running = slices.Delete(running, i, i+1)
			for _, r := range append(order.Finish(result), result) {
				if got[r.Name] != "" {
					t.Fatalf("%s ended twice", r.Name)
				}
				got[r.Name] = r.State
			}
		}
		for _, r := range order.Results() {
			if r.State != want[r.Name] || r.State != got[r.Name] {
				t.Fatalf("%s is %s and was reported as %s, want %s", r.Name, r.State, got[r.Name], want[r.Name])
			}
		}
	})
}

func ended(name string, command rowdelta.Command, status rowdelta.Status) jobs.Result {
	return jobs.Ended(name, rowdelta.Summary{Command: command, Status: status}, nil)
}

func TestWorst(t *testing.T) {
	differs, broken, skipped := ended("", rowdelta.Diff, rowdelta.Found), ended("", rowdelta.Check, rowdelta.Found), jobs.Result{State: jobs.Skipped}
	equal(t, "a diff that differs", differs.State, jobs.Succeeded)
	equal(t, "a check that finds faults", broken.State, jobs.Failed)
	equal(t, "nothing", jobs.Worst(nil), rowdelta.Done)
	equal(t, "stopped by a check", jobs.Worst([]jobs.Result{broken, skipped}), rowdelta.Found)
	equal(t, "interrupted", jobs.Worst([]jobs.Result{differs, skipped}), rowdelta.Failed)
	equal(t, "in doubt", jobs.Worst([]jobs.Result{ended("", rowdelta.Sync, rowdelta.Uncertain), ended("", rowdelta.Sync, rowdelta.Refused)}), rowdelta.Uncertain)
}

// outline spells jobs as "a b(a)".
func outline(all []jobs.Definition, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, d := range all {
		parts = append(parts, strings.TrimSuffix(d.Name+"("+strings.Join(d.Needs, ",")+")", "()"))
	}
	return strings.Join(parts, " ")
}

const chain = `
defaults: {command: sync, source: a.csv, target: 'wh.db#t'}
jobs:
  stage: {}
  dim_a: {needs: stage}
  dim_b: {}
  fact: {needs: "dim_a, dim_b"}
  log: {needs: fact, map-op: update=insert, generated-key: sk}
  audited: {map-op: update=insert, generated-key: sk, audit: runs}
`

func TestSelect(t *testing.T) {
	all := load(t, chain)
	for patterns, want := range map[string]string{
		"dim_*":     "dim_a dim_b",
		"+fact":     "stage dim_a(stage) dim_b fact(dim_a,dim_b)",
		"dim_b+":    "dim_b fact(dim_b) log(fact)",
		"log stage": "stage log(stage)",
		"fact dim":  `--select "dim" matches no job`,
	} {
		equal(t, patterns, outline(jobs.Select(all, strings.Fields(patterns))), want)
	}
}

func TestUnfinished(t *testing.T) {
	all := load(t, chain)
	s := jobs.NewSummary(all, jobs.NewShared())
	s.Record(ended("stage", rowdelta.Sync, rowdelta.Done))
	s.Record(ended("dim_a", rowdelta.Sync, rowdelta.Uncertain))
	s.Record(ended("dim_b", rowdelta.Sync, rowdelta.Done))
	s.Record(jobs.Result{Name: "audited", State: jobs.Running})
	equal(t, "safe", outline(s.Unfinished(all, nil)), "dim_a fact(dim_a) log(fact) audited")
	equal(t, "selected", outline(s.Unfinished(all, []string{"dim_*"})), "dim_a")
	equal(t, "removed", outline(s.Unfinished(all[:5], nil)), `job "audited" has not succeeded, but is no longer in the file; --select leaves it out`)

	for _, doubtful := range []jobs.Result{{Name: "log", State: jobs.Running}, ended("log", rowdelta.Sync, rowdelta.Uncertain)} {
		s.Record(doubtful)
		if got := outline(s.Unfinished(all, []string{"*"})); !strings.Contains(got, "job log: it may have committed") {
			t.Errorf("%s: %s", doubtful.State, got)
		}
		equal(t, "by name", outline(s.Unfinished(all, []string{"log"})), "log")
	}
}

func TestReadSummaryRefusesALaterVersion(t *testing.T) {
	path := write(t, `{"jobs_summary_version": 2, "jobs": {}}`)
	_, err := jobs.ReadSummary(path)
	equal(t, "error", fmt.Sprint(err), path+" has version 2, and this rowdelta reads up to 1")
}
