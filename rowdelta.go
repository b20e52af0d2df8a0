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
	"database/sql/driver"
	"errors"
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
	err := r.end(ctx, r.do(ctx))
	if file := r.outputs.summary; file != nil {
		if saveErr := r.summary.save(file); err == nil && saveErr != nil {
			err = r.end(ctx, r.afterCommit(saveErr))
		}
	}
	return r.summary, err
}

// step does work that comes before or after [Run]. Only its failure is the job's last word, and so
// goes into the summary file.
func step(ctx context.Context, job Job, work func(*run, context.Context) error) (Summary, error) {
	r := newRun(job)
	defer r.release()
	err := r.prepare()
	if err == nil {
		err = work(r, ctx)
	}
	if errors.Is(err, ErrInDoubt) {
		err = errStagingInDoubt
	}
	if err = r.end(ctx, err); err != nil && ctx.Err() == nil && r.SummaryFile != "" && r.createOutputs() == nil {
		_ = r.summary.save(r.outputs.summary) // The first error matters more.
	}
	return r.summary, err
}

// errStagingInDoubt stands in for [ErrInDoubt] where the target is surely as it was.
var errStagingInDoubt = fmt.Errorf("writing the staging table: %w", driver.ErrBadConn)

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

// HeapLimit returns what a program whose jobs have this much memory in all should give to
// [runtime/debug.SetMemoryLimit]. The rest is for what the Go runtime does not count, such as the
// program itself and mapped files.
func HeapLimit(memory int) int64 {
	const least = 32 << 20
	return int64(max(heapShare(cmp.Or(memory, modes.DefaultMemory)), least))
}

func heapShare(memory int) int { return memory - memory/8 - 64<<20 }

// room is the part of the memory budget that is left for rows, beside the program and its buffers.
func (r *run) room() int {
	const buffers = 16 << 20
	return max(heapShare(r.Memory)-buffers, r.Memory/4)
}

// prepare checks the job and reads its datasets' names. The summary gets those even for a bad job.
func (r *run) prepare() error {
	sourceErr, targetErr := r.Source.resolve(), r.Target.resolve()
	r.summary.Source, r.summary.Target = r.Source.at.Name, r.Target.at.Name
	return cmp.Or(r.Validate(), sourceErr, targetErr)
}

func (r *run) do(ctx context.Context) error {
	// A bad job still gets its summary file.
	prepareErr, outputsErr := r.prepare(), r.createOutputs()
	if err := cmp.Or(prepareErr, outputsErr); err != nil {
		return err
	}
	switch r.Command {
	case Diff:
		return r.diff(ctx)
	case Check:
		return r.check(ctx)
	case Apply:
		return r.load(ctx, func(ctx context.Context, t *target) (*planned, error) {
			if err := r.endCut(ctx, t); err != nil {
				return nil, err
			}
			return r.planApply(ctx, t)
		})
	default:
		return r.load(ctx, r.planComparison)
	}
}

// end completes the summary, and returns the error to report.
func (r *run) end(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); err != nil && cause != nil && !r.committed {
		err = cause // Whatever the drivers made of it.
	}
	r.summary.conclude(err)
	r.summary.Seconds = time.Since(r.started).Round(time.Millisecond).Seconds()
	return err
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
