package rowdelta

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/lib/pq"
	mssql "github.com/microsoft/go-mssqldb"

	"github.com/rowdelta/rowdelta/drivers"
	"github.com/rowdelta/rowdelta/drivers/mysql"
	"github.com/rowdelta/rowdelta/drivers/sqlserver"
)

// lostConnection lists what the drivers say when a connection ends under them.
var lostConnection = []error{driver.ErrBadConn, sql.ErrConnDone, mysqldriver.ErrInvalidConn, io.EOF, io.ErrUnexpectedEOF}

// A fileError is one from reading a file, whose early end is no lost connection.
type fileError struct{ error }

func (f fileError) Unwrap() error { return f.error }

// Passing reports whether another attempt may succeed with nothing mended: after a lost connection
// or a server's restart, but not after bad data or a refusal. If err wraps [ErrInDoubt] or
// [ErrCommitted], only a job that is [Job.Repeatable] may be run again.
func Passing(err error) bool {
	switch {
	case errors.Is(err, ErrInDoubt) || errors.Is(err, ErrCommitted):
		return true
	case errors.Is(err, ErrRefused) || errors.As(err, new(fileError)):
		return false
	}
	if answer, ok := errors.AsType[*pq.Error](err); ok {
		// A wrong password is fatal to the connection too, so the class must decide.
		const connection, tooManyClients = "08", "53300"
		state := string(answer.Code)
		return state[:2] == connection || state == tooManyClients || state[:3] == "57P" && state != "57P04" // 57P04: dropped
	}
	if _, ok := errors.AsType[*mysqldriver.MySQLError](err); ok {
		return mysql.Dialect{}.Classify(err) == drivers.Unanswered
	}
	if _, ok := errors.AsType[mssql.Error](err); ok {
		return sqlserver.Dialect{}.Classify(err) == drivers.Unanswered
	}
	return errors.As(err, new(*net.OpError)) || errors.As(err, new(mssql.StreamError)) ||
		slices.ContainsFunc(lostConnection, func(lost error) bool { return errors.Is(err, lost) })
}
