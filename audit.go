package rowdelta

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/internal/audit"
	"github.com/rowdelta/rowdelta/internal/locator"
	"github.com/rowdelta/rowdelta/row"
)

// leastAuditWait lets loads of other tables look at a shared audit table, whatever --lock-wait is.
const leastAuditWait = 10 * time.Second

// lockMissingAudit keeps loads of different tables from creating one audit table at the same time.
// SQLite's lock is on the whole file anyway, and a limited pool may have no connection to spare.
func (r *run) lockMissingAudit(ctx context.Context, db drivers.Database) error {
	if r.Audit == "" || r.DryRun || r.Target.at.Engine == locator.SQLite || db.DB.Stats().MaxOpenConnections > 0 {
		return nil
	}
	lock := r.lock(r.Audit)
	lock.Wait = max(lock.Wait, leastAuditWait)
	s, err := db.Begin(ctx, lock)
	if err != nil {
		return err
	}
	r.later(s.Close)
	t, err := s.Describe(ctx, drivers.Name(r.Audit))
	if err == nil && !t.Missing {
		s.Close()
	}
	return err
}

// openAudit opens the audit table, and takes the summary from it if it already has the run.
func (r *run) openAudit(ctx context.Context, s *drivers.Session) (audit.Table, error) {
	log, err := audit.Open(ctx, s, drivers.Name(r.Audit))
	if err != nil || r.RunID == "" {
		return log, err
	}
	done, err := log.Find(ctx, r.RunID)
	if done != nil && done.Job != r.auditName() {
		return log, fmt.Errorf("--audit: the run ID %s is already that of job %s", row.Quote(r.RunID), row.Quote(done.Job))
	}
	if sum := &r.summary; done != nil {
		sum.New, sum.Changed, sum.Deleted, sum.Identical, sum.Duplicate, sum.Invalid = done.New, done.Changed, done.Deleted, done.Identical, done.Duplicate, done.Invalid
		sum.setWritten(done.Written)
		sum.Repeated = true
	}
	return log, err
}

func (r *run) auditName() string { return cmp.Or(r.Name, r.Target.at.Table) }

func (r *run) auditRow(written drivers.Written) audit.Run {
	s := &r.summary
	sums, _ := json.Marshal(s.Sums) // A map of texts cannot fail.
	return audit.Run{
		ID: s.RunID, Job: r.auditName(), Command: string(r.Command), Source: s.Source, Target: s.Target, Mode: string(s.Mode),
		Started: r.started, Finished: time.Now(), Written: written, Sums: string(sums),
		New: s.New, Changed: s.Changed, Deleted: s.Deleted, Identical: s.Identical, Duplicate: s.Duplicate, Invalid: s.Invalid,
	}
}
