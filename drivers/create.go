package drivers

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Create makes what the table lacks: the table itself, with its primary key and indexes, or else
// its Missing columns. If the session does not commit, they are gone again.
func (s *Session) Create(ctx context.Context, t *Table) error {
	if !t.Incomplete() { // A lookup may be reading t on another goroutine.
		return nil
	}
	for _, step := range s.creation(t) {
		_, err := s.exec(ctx, step.do)
		if s.tx.CommitsDDL && step.undo != "" && (err == nil || s.Dialect.Classify(err) == Unanswered) {
			s.undo = append(s.undo, step)
		}
		if err != nil {
			return fmt.Errorf("creating table %s or its columns: %w", t.Name, err)
		}
		if !s.tx.CommitsDDL {
			continue
		}
		if _, err := s.exec(ctx, "BEGIN"); err != nil {
			return err
		}
	}
	t.Missing = false
	for i := range t.Columns {
		t.Columns[i].Missing = false
	}
	return nil
}

// A ddl is a statement, the one that takes it back, and a query that counts the values which that would lose.
type ddl struct{ do, undo, used string }

// takeBack undoes DDL that has committed itself. If the lock was lost in between, another load may
// have filled the table or column, which then stays.
func (s *Session) takeBack(ctx context.Context, steps []ddl) error {
	for _, step := range slices.Backward(steps) {
		used, err := s.number(ctx, step.used)
		if err == nil && used == 0 {
			_, err = s.exec(ctx, step.undo)
		}
		if err != nil && s.Dialect.Classify(err) == Unanswered { // A refusal means that the step never happened.
			return err
		}
	}
	return nil
}

func (s *Session) creation(t *Table) (steps []ddl) {
	d := s.Dialect
	if !t.Missing {
		for _, c := range t.Columns {
			if c.Missing {
				steps = append(steps, ddl{
					"ALTER TABLE " + t.SQL + " ADD " + d.Quote(c.Name) + " " + c.Declared,
					"ALTER TABLE " + t.SQL + " DROP COLUMN " + d.Quote(c.Name),
					"SELECT COUNT(" + d.Quote(c.Name) + ") FROM " + t.SQL,
				})
			}
		}
		return steps
	}
	definitions := Definitions(d, t.Columns)
	if len(t.PrimaryKey) > 0 {
		definitions += ", PRIMARY KEY (" + Names(d, t.Pick(t.PrimaryKey)) + ")"
	}
	steps = append(steps, ddl{"CREATE TABLE " + t.SQL + " (" + definitions + ")", "DROP TABLE " + t.SQL, "SELECT COUNT(*) FROM " + t.SQL})
	for _, index := range t.Indexes {
		if !slices.Equal(index.Columns, t.PrimaryKey) {
			// The name is unique in its schema and within every engine's limit, however long the table's is.
			name := fmt.Sprintf("%.12s_key_%08x", t.Name, crc32.ChecksumIEEE([]byte(t.SQL)))
			steps = append(steps, ddl{do: "CREATE INDEX " + d.Quote(name) + " ON " + t.SQL + " (" + Names(d, t.Pick(index.Columns)) + ")"})
		}
	}
	return steps
}

// Names returns the quoted names of the columns, with commas between.
func Names(syntax Syntax, columns []Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = syntax.Quote(c.Name)
	}
	return strings.Join(names, ", ")
}

// Definitions returns the columns as CREATE TABLE lists them.
func Definitions(syntax Syntax, columns []Column) string {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		nullability := " NULL"
		if c.NotNull {
			nullability = " NOT NULL"
		}
		definitions[i] = syntax.Quote(c.Name) + " " + c.Declared + nullability
	}
	return strings.Join(definitions, ", ")
}
