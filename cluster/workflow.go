package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/rowdelta/rowdelta"
	"github.com/rowdelta/rowdelta/jobs"
)

const (
	// Waits double from the first to the longest, so the attempts outlast four minutes' outage.
	mostAttempts           = 10
	firstWait, longestWait = time.Second, time.Minute
	// longestStep is only there because Temporal needs a limit. Heartbeats tell whether a step lives.
	longestStep = 30 * 24 * time.Hour
	// Temporal allows a workflow 2,000 pending activities, and 51,200 events, of which a step takes six.
	mostPending, mostSteps = 500, 5000
)

// A request is the workflow's input.
type request struct {
	Jobs      []jobs.Definition `json:"jobs"`
	Shared    jobs.Shared       `json:"shared"`
	Options   Options           `json:"options"`
	PublicKey []byte            `json:"public_key"`
}

// A flow is a request at work.
type flow struct {
	request
	pending workflow.Semaphore
}

// runFile is the workflow. When cancelled it still returns a report for each job.
func runFile(ctx workflow.Context, req request) ([]report, error) {
	f := &flow{req, workflow.NewSemaphore(ctx, mostPending)}
	order, ended := jobs.NewOrder(req.Jobs), map[string]report{}
	reports := func() (all []report, _ error) {
		for _, result := range order.Results() {
			r := ended[result.Name]
			r.Result = result
			all = append(all, r)
		}
		return all, nil
	}
	if err := workflow.SetQueryHandler(ctx, reportsQuery, reports); err != nil {
		return nil, err
	}
	var running []*jobs.Definition
	done := workflow.NewChannel(ctx)
	fits := func(job *jobs.Definition) bool {
		// The table's lock would let such loads through in any order, and each would end the other's shards.
		sameTable := func(other *jobs.Definition) bool {
			return job.Writes() && other.Writes() && job.Target.Text == other.Target.Text
		}
		return ctx.Err() == nil && (req.Options.Parallel == 0 || len(running) < req.Options.Parallel) && !slices.ContainsFunc(running, sameTable)
	}
	for {
		for job := order.Start(fits); job != nil; job = order.Start(fits) {
			running = append(running, job)
			workflow.Go(ctx, func(ctx workflow.Context) { done.Send(ctx, f.runJob(ctx, job)) })
		}
		if len(running) == 0 {
			order.Interrupt()
			return reports()
		}
		var r report
		done.Receive(ctx, &r)
		running = slices.DeleteFunc(running, func(job *jobs.Definition) bool { return job.Name == r.Name })
		ended[r.Name] = r
		order.Finish(r.Result)
	}
}

func (f *flow) runJob(ctx workflow.Context, job *jobs.Definition) (r report) {
	started := workflow.Now(ctx)
	if job.Shards > 1 {
		r = f.runSharded(ctx, job)
	} else {
		r = f.do(ctx, task{Job: *job, Step: wholeStep})
	}
	r.Summary.Seconds = workflow.Now(ctx).Sub(started).Round(time.Millisecond).Seconds()
	return r
}

func (f *flow) runSharded(ctx workflow.Context, job *jobs.Definition) report {
	cut := f.do(ctx, task{Job: *job, Step: cutStep})
	r := cut
	if cut.State == jobs.Succeeded {
		r = f.runShards(ctx, job, cut.Summary.Shards)
	}
	if r.State != jobs.Failed {
		r = f.do(ctx, task{Job: *job, Step: wholeStep})
		r.Summary.Unsharded = cmp.Or(cut.Summary.Unsharded, r.Summary.Unsharded)
	}
	if cut.Summary.Unsharded != "" {
		return r
	}
	uncancelled, _ := workflow.NewDisconnectedContext(ctx)
	if uncut := f.do(uncancelled, task{Job: *job, Step: uncutStep}); uncut.State == jobs.Failed && cut.State == jobs.Succeeded {
		status := r.Summary.Status
		if status == rowdelta.Done {
			status = rowdelta.Uncertain
		}
		r.fail(status, "the staging table could not be dropped, which the table's next load will do")
	}
	return r
}

// runShards returns the report of the first shard that fails, once the others have stopped.
func (f *flow) runShards(ctx workflow.Context, job *jobs.Definition, shards int) (failed report) {
	group := workflow.NewWaitGroup(ctx)
	shardCtx, cancel := workflow.WithCancel(ctx)
	for shard := range shards {
		group.Go(shardCtx, func(ctx workflow.Context) {
			if r := f.do(ctx, task{Job: *job, Step: shardStep, Shard: shard}); r.State == jobs.Failed && failed.State == "" {
				failed = r
				cancel()
			}
		})
	}
	group.Wait(ctx)
	return failed
}

// do runs a step until it succeeds or no attempt can help. Temporal's retry policy would not tell
// an attempt whether an earlier one may have committed, nor us after a cancellation.
func (f *flow) do(ctx workflow.Context, t task) (r report) {
	t.Shared, t.PublicKey = f.Shared, f.PublicKey
	for wait := firstWait; ; wait = min(2*wait, longestWait) {
		t.Attempt++
		r = f.attempt(ctx, t)
		if r.Summary.Status == rowdelta.Uncertain {
			t.InDoubt = true
		}
		if !r.Again || t.Attempt == mostAttempts || workflow.Sleep(ctx, wait) != nil {
			break
		}
	}
	if status := r.Summary.Status; t.InDoubt && (status == rowdelta.Failed || status == rowdelta.Refused) {
		r.fail(rowdelta.Uncertain, "an earlier attempt may have committed")
	}
	return r
}

// execute has a worker make one attempt.
func (f *flow) execute(ctx workflow.Context, t task) (r report, err error) {
	if err := f.pending.Acquire(ctx, 1); err != nil {
		return r, err
	}
	defer f.pending.Release(1)
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID:          fmt.Sprintf("%s/%s/%d/%d", t.Job.Name, t.Step, t.Shard, t.Attempt),
		StartToCloseTimeout: longestStep,
		HeartbeatTimeout:    f.Options.Patience,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	err = workflow.ExecuteActivity(ctx, activityName, t).Get(ctx, &r)
	return r, err
}

// attempt returns the worker's report, or makes up for the lack of one.
func (f *flow) attempt(ctx workflow.Context, t task) report {
	r, err := f.execute(ctx, t)
	if err == nil {
		return r
	}
	r = report{Result: jobs.Result{Name: t.Job.Name, Summary: rowdelta.Summary{Command: t.Job.Command}}}
	if temporal.IsCanceledError(err) { // before a worker took it, since a worker always reports
		r.fail(rowdelta.Failed, "the run was interrupted")
		return r
	}
	message := "a worker failed at the job, and its log may say why"
	if r.Again = errors.As(err, new(*temporal.TimeoutError)); r.Again {
		message = "the job's worker stopped answering"
	}
	if t.commits() {
		r.fail(rowdelta.Uncertain, message+"; the load may or may not be in the table")
	} else {
		r.fail(rowdelta.Failed, message)
	}
	return r
}
