// Package rowdelta compares a source with a warehouse table and writes only the differences, as a
// sync or as history with generated keys.
//
// Describe the work as a [Job] and pass it to [Run]. This package only wires the stages together,
// which can also be used alone:
//
//	source ─┐
//	        ├─ modes ─ compare ─ history ─ mapop ─ keygen ─ drivers (or report, for a diff)
//	target ─┘
package rowdelta

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rowdelta/rowdelta/modes"
)

// Run does a job. A load is one transaction: see [ErrCommitted]. Cancelling ctx rolls it back.
// The summary is valid after an error too, and says how the run ended.
func Run(ctx context.Context, job Job) (Summary, error) {
	r := newRun(job)
	defer r.release()
	err := r.do(ctx)
	if cause := context.Cause(ctx); err != nil && cause != nil && !r.committed {
		err = cause // Whatever the drivers made of it.
	}
	r.summary.conclude(err)
	r.summary.Seconds = time.Since(r.started).Round(time.Millisecond).Seconds()
	if file := r.outputs.summary; file != nil {
		if saveErr := r.summary.save(file); err == nil && saveErr != nil {
			err = r.afterCommit(saveErr)
			r.summary.conclude(err)
		}
	}
	return r.summary, err
}

// A run is a job at work.
type run struct {
	Job
	started   time.Time
	summary   Summary
	outputs   outputs
	committed bool // or in doubt
	cleanups  []func()

	progressMu sync.Mutex
	progress   Progress
}

func newRun(job Job) *run {
	job.Command = cmp.Or(job.Command, Sync)
	job.Memory = cmp.Or(job.Memory, modes.DefaultMemory)
	job.Timezone = cmp.Or(job.Timezone, time.UTC)
	return &run{Job: job, started: time.Now(), summary: Summary{
		Command: job.Command, RunID: cmp.Or(job.RunID, rand.Text()), DryRun: job.DryRun,
		ChangedByColumn: map[string]int64{}, RoundedByColumn: map[string]int64{}, Sums: map[string]Decimal{},
	}}
}

// prepare checks the job and reads its datasets' names.
func (r *run) prepare() error {
	err := cmp.Or(r.Validate(), r.Source.resolve(), r.Target.resolve())
	r.summary.Source, r.summary.Target = r.Source.at.Name, r.Target.at.Name
	return err
}

func (r *run) do(ctx context.Context) error {
	if err := cmp.Or(r.prepare(), r.createOutputs()); err != nil {
		return err
	}
	switch r.Command {
	case Diff:
		return r.diff(ctx)
	case Check:
		return r.check(ctx)
	case Apply:
		return r.load(ctx, r.planApply)
	default:
		return r.load(ctx, r.planComparison)
	}
}

// later has cleanup called when the run ends, last first.
func (r *run) later(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *run) release() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

func (r *run) afterCommit(err error) error {
	if err != nil && r.committed {
		return fmt.Errorf("%w: %w", ErrCommitted, err)
	}
	return err
}

// advance changes the progress and reports it.
func (r *run) advance(change func(*Progress)) {
	if r.Progress != nil {
		r.progressMu.Lock()
		defer r.progressMu.Unlock()
		change(&r.progress)
		r.Progress(r.progress)
	}
}

func (r *run) enter(stage string) {
	r.advance(func(p *Progress) { *p = Progress{Stage: stage, Fraction: -1} })
}
