// Package postgres is the PostgreSQL dialect, on lib/pq.
package postgres

import (
	"context"
	"errors"

	"github.com/lib/pq"

	"github.com/rowdelta/rowdelta/drivers"
)

// Dialect is PostgreSQL, from version 12.
type Dialect struct{}

// The SQLSTATEs that get special treatment.
const (
	uniqueViolation  = "23505"
	checkViolation   = "23514"
	serialization    = "40001"
	deadlock         = "40P01"
	syntaxError      = "42601"
	lockNotAvailable = "55P03"
	queryCancelled   = "57014"
)

func code(err error) string {
	if answer, ok := errors.AsType[*pq.Error](err); ok {
		return string(answer.Code)
	}
	return ""
}

// Classify implements [drivers.Transactor].
func (Dialect) Classify(err error) drivers.Fault {
	answer, ok := errors.AsType[*pq.Error](err)
	switch state := code(err); {
	case !ok || answer.Fatal() || answer.Severity == "PANIC" || state[:2] == "08":
		return drivers.Unanswered
	case state == serialization || state == deadlock:
		return drivers.Conflict
	case state == lockNotAvailable:
		return drivers.Blocked
	case state == uniqueViolation:
		return drivers.Taken
	case state[:2] == "22" || answer.Where != "" && (state == syntaxError || state == checkViolation):
		return drivers.BadValue
	default:
		return drivers.Rejected
	}
}

// NextValues implements [drivers.Sequencer].
func (d Dialect) NextValues(ctx context.Context, conn *drivers.Conn, sequence drivers.Name, n int) (values []int64, err error) {
	found, err := d.locate(ctx, conn, sequence)
	if err != nil {
		return nil, err
	}
	err = conn.SelectContext(ctx, &values, "SELECT nextval($1::regclass) FROM generate_series(1, $2)", d.qualify(found), n)
	return values, err
}
